# Generated from moorage_schemas by `make schemas`.
asyncapi: 3.0.0
info:
  title: Moorage scheduler
  version: '1'
  description: Consumers read with read_committed, and ignore what they do not know.
defaultContentType: application/json
channels:
  quotas:
    address: '{cluster}.quotas'
    parameters:
      cluster:
        description: The cluster's name.
        default: moorage
    bindings:
      kafka:
        partitions: 1
    messages:
      queue.set:
        name: queue.set
        summary: Adds a queue, or replaces all its settings.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/events/queue.set.json
      queue.removed:
        name: queue.removed
        summary: Removes a queue that has no jobs and no children.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/events/queue.removed.json
      policy.set:
        name: policy.set
        summary: Changes the settings that it names.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/events/policy.set.json
  nodes:
    address: '{cluster}.nodes'
    parameters:
      cluster:
        description: The cluster's name.
        default: moorage
    bindings:
      kafka:
        partitions: 1
    messages:
      node.set:
        name: node.set
        summary: Adds a node, or replaces its description.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/events/node.set.json
      node.cordoned:
        name: node.cordoned
        summary: Nothing new starts on the node. It outlives node.set and a lapsed lease, but not a removal by event.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/events/node.cordoned.json
      node.uncordoned:
        name: node.uncordoned
        summary: Lifts a cordon.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/events/node.uncordoned.json
      node.removed:
        name: node.removed
        summary: Removes the node. Its tasks count as gone.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/events/node.removed.json
      node.heartbeat:
        name: node.heartbeat
        summary: Renews the node's lease. It is not journaled, unless it has an id.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/events/node.heartbeat.json
      node.sync_requested:
        name: node.sync_requested
        summary: Asks for the node's assignments.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/events/node.sync_requested.json
      tasks.started:
        name: tasks.started
        summary: An executor reports that tasks run.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/events/tasks.started.json
      tasks.ended:
        name: tasks.ended
        summary: An executor reports that tasks have ended, which frees their room.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/events/tasks.ended.json
  jobs:
    address: '{cluster}.jobs'
    parameters:
      cluster:
        description: The cluster's name.
        default: moorage
    bindings:
      kafka:
        partitions: 1
    messages:
      job.submitted:
        name: job.submitted
        summary: "Submits a job: either `groups`, or one group's fields at the top level, which is then named main."
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/events/job.submitted.json
      job.updated:
        name: job.updated
        summary: Changes the fields that it names.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/events/job.updated.json
      job.cancelled:
        name: job.cancelled
        summary: Stops the job if it runs, and finishes it.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/events/job.cancelled.json
  decisions:
    address: '{cluster}.decisions'
    parameters:
      cluster:
        description: The cluster's name.
        default: moorage
    bindings:
      kafka:
        partitions: 1
    messages:
      admit:
        name: admit
        summary: Start the job.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/decisions/admit.json
      resize:
        name: resize
        summary: Grow or shrink a running job. It has either start or stop.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/decisions/resize.json
      preempt:
        name: preempt
        summary: Evict the whole job. Once its tasks have ended, it waits again in its old place.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/decisions/preempt.json
      reserve:
        name: reserve
        summary: Room is held for a waiting job. It replaces the job's earlier reservation.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/decisions/reserve.json
      unreserve:
        name: unreserve
        summary: The job's reservation is dropped. An admit or a finish ends one without this.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/decisions/unreserve.json
      stop:
        name: stop
        summary: End the attempt.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/decisions/stop.json
      running:
        name: running
        summary: Every task of the admission was reported started.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/decisions/running.json
      finish:
        name: finish
        summary: The job is over and holds nothing.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/decisions/finish.json
      assignments:
        name: assignments
        summary: All that should run on a node now. Anything else there must be stopped and reported.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/decisions/assignments.json
      accept:
        name: accept
        summary: The event with this id took effect.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/decisions/accept.json
      reject:
        name: reject
        summary: An event was invalid or impossible, and changed nothing.
        payload:
          schemaFormat: application/schema+json;version=draft-07
          schema:
            $ref: ./json/decisions/reject.json
operations:
  receive_quotas:
    action: receive
    channel:
      $ref: '#/channels/quotas'
  receive_nodes:
    action: receive
    channel:
      $ref: '#/channels/nodes'
  receive_jobs:
    action: receive
    channel:
      $ref: '#/channels/jobs'
  send_decisions:
    action: send
    channel:
      $ref: '#/channels/decisions'
