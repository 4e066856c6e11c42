"""The codes in the `reason` of decisions and of listed jobs. Consumers ignore those that they do not know."""

from enum import StrEnum


class Reason(StrEnum):
    meaning: str

    def __new__(cls, code: str, meaning: str = "") -> "Reason":
        reason = str.__new__(cls, code)
        reason._value_ = code
        reason.meaning = meaning
        return reason

    # admit
    FITS = "fits", "The job fits, on nodes and under its limits."
    BACKFILL = "backfill", "The job starts around a job that waits ahead of it in its queue."
    RESERVATION_MET = "reservation_met", "The job that held a reservation starts."
    CLAIM_MET = "claim_met", "The job starts in room that stopping tasks have cleared, or that it found sooner."

    # preempt, resize
    REQUIRED_NODE = "required_node", "A job requires the node: it reserves it, and may take room from other jobs there."
    HIGHER_PRIORITY = "higher_priority", "A job of the same queue with a higher priority needs the room."
    RECLAIM = "reclaim", "A job that is entitled to the room takes it back from a borrower."
    GIVING_BACK = "giving_back", "An elastic job gives up tasks above its minimum, so that another job can start."
    REBALANCE = "rebalance", "A job of a queue with a lower share takes the room of a borrower, up to an even share."
    GROWTH = "growth", "An elastic job grows into idle room."
    COUNT_LOWERED = "count_lowered", "The job's full size was lowered."

    # reserve, unreserve
    FIRST_IN_QUEUE = "first_in_queue", "Its queue's first job cannot start, and time limits guarantee when it will."
    WAITED_TOO_LONG = "waited_too_long", "No start can be guaranteed, and the job has waited for reserve_after."
    EARLIER_START = "earlier_start", "An earlier start can now be guaranteed."
    CANNOT_BE_KEPT = "cannot_be_kept", "A node, a queue or a job changed, so the reservation no longer holds."
    MAKING_ROOM = "making_room", "The job claims the room of tasks that were told to stop, and waits for their end."
    OUTRANKED = "outranked", "A job that outranks the holder took the room."
    FAIR_SHARE = "fair_share", "Under usage_half_life, a job of a queue that is ahead in queue order took the room."
    TAKEN_OVER = "taken_over", "A job ahead of it in its queue takes the queue's reservation."

    # stop, running, finish
    CANCELLED = "cancelled", "The job was cancelled."
    TIME_LIMIT = "time_limit", "The job's time limit has passed."
    TASK_FAILED = "task_failed", "A task failed."
    TASK_STOPPED = "task_stopped", "A task was reported stopped without having been told to stop."
    NODE_LOST = "node_lost", "A node with tasks of the job was removed."
    NODE_DRAINED = "node_drained", "A node with tasks of the job is drained."
    START_TIMEOUT = "start_timeout", "Not all tasks were reported started within start_timeout."
    TASKS_STARTED = "tasks_started", "Every task was reported started."
    TASKS_SUCCEEDED = "tasks_succeeded", "Every task succeeded."

    # assignments, accept
    SYNC_REQUESTED = "sync_requested", "The node's executor asked for its assignments."
    ACCEPTED = "accepted", "The event took effect."

    # reject
    MALFORMED = "malformed", "The record is not one JSON object in UTF-8."
    TOO_LARGE = "too_large", "The event passes a limit on size or nesting, or would take the cluster past one."
    UNKNOWN_TYPE = "unknown_type", "The event has no type that is known."
    UNKNOWN_FIELD = "unknown_field", "The event has a field that is not known."
    INVALID_VALUE = "invalid_value", "A field is missing, or its value is not valid."
    UNSUPPORTED = "unsupported", "The event asks for behaviour that this release does not have."
    WRONG_TOPIC = "wrong_topic", "The event belongs on another topic."
    NAME_IN_USE = "name_in_use", "A job that has not finished has this name."
    UNKNOWN_JOB = "unknown_job", "No job that has not finished has this name and uid."
    NOT_OWNER = "not_owner", "The job is not of the user that the event names as its owner."
    NOT_WAITING = "not_waiting", "Only a waiting job can be held or released."
    NOT_ELASTIC = "not_elastic", "Only an elastic or a waiting job can be given another size."
    UNKNOWN_NODE = "unknown_node", "No node has this name. A job that requires it is parked."
    LEASE_EXPIRED = "lease_expired", "The node's lease has ended; it returns with node.set."
    NODE_TAKEN = "node_taken", "Another executor serves the node."
    UNKNOWN_QUEUE = "unknown_queue", "No queue has this name. A job that names it is parked."
    QUEUE_IN_USE = "queue_in_use", "The queue has jobs or children."
    QUEUE_CYCLE = "queue_cycle", "The queue would be its own ancestor."

    # reject, or why a job is parked that came before its queue's terms
    USER_NOT_ALLOWED = "user_not_allowed", "The job's user is not among the users of its queue, or of one above it."
    EXCEEDS_MAX_PRIORITY = "exceeds_max_priority", "The priority is above a max_priority over the job."
    EXCEEDS_MAX_TIME_LIMIT = "exceeds_max_time_limit", "The time limit is above a max_time_limit over the job."

    # why a job waits
    HELD = "held", "The job is held."
    ENGINE_ERROR = "engine_error", "A fault in the scheduler: the job is held, or the event or reservation is given up."
    BACKING_OFF = "backing_off", "The job waits for its back-off to end."
    QUEUE_NOT_LEAF = "queue_not_leaf", "Parked: the job's queue has children."
    REQUIRED_NODE_NOT_ALLOWED = "required_node_not_allowed", "Parked: its queue does not have allow_required_node."
    EXCEEDS_LIMIT = "exceeds_limit", "Parked: its minimum is larger than a limit above it, less what other queues keep."
    EXCEEDS_QUOTA = "exceeds_quota", "Parked: it is not preemptible, and its queue's quota could not hold it."
    EXCEEDS_NODES = "exceeds_nodes", "Parked: the uncordoned nodes that it may use could not hold it even if empty."
    AT_LIMIT = "at_limit", "Its queue, or one above it, has too little left under its limit."
    AT_USER_LIMIT = "at_user_limit", "Its user has too little left under a user_limit."
    AT_QUOTA = "at_quota", "It is not preemptible, and its queue has too little left of its quota."
    NO_ROOM = "no_room", "The nodes that it may use have too little free room."
    ROOM_RESERVED = "room_reserved", "The room that is free is reserved for another job."
    ROOM_KEPT = "room_kept", "The room that is free is kept by other queues."
    BEHIND_IN_QUEUE = "behind_in_queue", "A job ahead of it in its queue goes first."


# The `reason` of a `node.removed` whose node is expected back.
LEASE_EXPIRED = "lease_expired"
LEASE_RELEASED = "lease_released"
# The taint of a node whose executor is stopping its tasks, to leave.
LEAVING_TAINT = "moorage/leaving"
