"""Forgetting the ledgers of users who have no job any more. An empty ledger means the same as none."""

from moorage_engine.state import State

SPARE_LEDGERS = 1024


def forget_departed(state: State) -> None:
    """After each submission. It walks over all jobs and queues, and so only once in about as many submissions."""
    if state.last_uid % SPARE_LEDGERS:
        return
    period = 1 << (max(len(state.jobs), len(state.queues), SPARE_LEDGERS) - 1).bit_length()
    if state.last_uid % period:
        return
    queues = [queue for queue in state.queues.values() if queue.users]
    present = {job.user for job in state.jobs.values()} if queues else ()
    departed = [(queue, user) for queue in queues for user in queue.users if user not in present]
    if len(departed) >= SPARE_LEDGERS:
        for queue, user in departed:
            del queue.users[user]
        state.changes.quotas = True  # The indexes then let go of these ledgers too.
