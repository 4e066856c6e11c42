"""Every limit, chosen so that nothing written can overflow 64 bits or a record. `docs/limits.md` lists them."""

# Records
EVENT_BYTES = 256 * 1024
RECORD_BYTES = 8 * 1024 * 1024  # what the output topics take, with the batch's own overhead
DECISION_BYTES = RECORD_BYTES - 128 * 1024  # leaves room for that overhead and for the journal's frame
NESTING = 32

# Text, in bytes of UTF-8
NAME_BYTES = 253  # jobs, queues, users, ids, addresses, labels and taints
NODE_NAME_BYTES = 128
GROUP_NAME_BYTES = 63
RESOURCE_NAME_BYTES = 128
FLAVOR_NAME_BYTES = 63
MESSAGE_BYTES = 2048

# Numbers
QUANTITY = 10**15  # of a task or a node
QUEUE_QUANTITY = 10**18
FRACTIONAL_QUANTITY = 10**12  # above it, a JSON number no longer holds thousandths exactly
DURATION_SECONDS = 10 * 366 * 86400
TIME_SECONDS = 253_402_300_799  # the end of the year 9999
PRIORITY = 2**31 - 1
WEIGHT = 10**6
RETRIES = 10_000
IDENTIFIER = 2**53  # uids and task ids

# Collections in one event
GROUPS_PER_JOB = 64
TASKS_PER_JOB = 32_768
RUN_BYTES_PER_JOB = 64 * 1024 * 1024  # over all its tasks, since `assignments` repeats it for each
RESOURCES_PER_EVENT = 64
LABELS_PER_EVENT = 256  # also taints, tolerations, and the keys or values of a selector
GPUS_PER_NODE = 1024
USERS_PER_QUEUE = 10_000
TOPOLOGY_LEVELS = 8

# The cluster. Applying a journal reads NODES, TASKS_PER_NODE and IDS_REMEMBERED, so never lower those.
NODES = 100_000
QUEUES = 100_000
QUEUE_DEPTH = 16
LIVE_JOBS = 5_000_000
TASKS_PER_NODE = 50_000
RESOURCE_NAMES = 256  # all that nodes have ever declared
FLAVORS = 64  # likewise
FLAVORED_NAMES = 128  # such as gpu@a100: all that queues have ever named
FLAVOR_CHOICES = 128  # the ways to give a job's groups their flavors that are tried
IDS_REMEMBERED = 1_000_000
FINISHED_JOBS_REMEMBERED = 10_000

# One step. What is left over continues in the next.
INPUTS_PER_STEP = 2000
JOB_INPUTS_PER_STEP = 600  # of those, so that a burst of submissions holds up no report for long
DECISIONS_PER_STEP = 10_000  # by timers and passes, beside the answers to its inputs

# The gateway
GATEWAY_BODY_BYTES = 2 * 1024 * 1024
GATEWAY_CONNECTIONS = 1000
GATEWAY_STREAMS = 256
GATEWAY_READS = 4  # that are worked on at once
GATEWAY_UNSENT_BYTES = 256 * 1024 * 1024  # over all peers that are slow to read
GATEWAY_PATIENCE_SECONDS = 30
TOKEN_FILE_BYTES = 16 * 1024 * 1024

# The log and the output of tasks, through a gateway
EVENTS_PER_APPEND = 2000  # in one request; the client sends more in several
READ_WAIT_SECONDS = 20  # for which one request waits for a record
OUTPUT_TASKS = 256  # in one request for output
OUTPUT_BYTES = 1024 * 1024  # in its answer
OUTPUT_CONNECTIONS = 64  # that an executor serves at once

# Demand and dry runs
DEMAND_GANGS = 10_000
DEMAND_TASKS = 65_536  # of those gangs
DEMAND_KINDS = 64
DEMAND_NODES = 1000  # of a kind, unless more are asked for, or one gang needs more
FORECAST_SECONDS = 120

# The labels of metrics. What is left over is summed.
METRIC_QUEUES = 100
METRIC_RESOURCES = 8
METRIC_FLAVORS = 16
METRIC_KINDS = 20
METRIC_KIND_CHARACTERS = 200

# The dashboard
DASHBOARD_PAGE = 50
DASHBOARD_QUEUES = 1000
SEARCH_CHARACTERS = 500
SEARCH_TERMS = 16
LABEL_CHARACTERS_SEARCHED = 4096

# One explanation. What is left out is counted.
EXPLAINED_OF_A_KIND = 10
EXPLAINED_HISTORY = 200
EXPLAINED_SEARCHES = 20

# Files
LINE_BYTES = 64 * 1024 * 1024  # also of a JSON file, which is read whole
YAML_BYTES = 4 * 1024 * 1024
GZIP_RATIO = 300  # also of a snapshot
GZIP_FREE_BYTES = 16 * 1024 * 1024
GZIP_FREE_LINES = 100_000  # and then one for each byte
