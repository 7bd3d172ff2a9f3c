openapi: 3.1.0
info:
  title: Sleet
  version: "1"
  description: |
    Any replica answers for its whole group. Times are milliseconds since the epoch, and temperatures are in
    Celsius. A list's `next` is the `cursor` of its next page, and null after the last. Every GET also takes HEAD.
    Unknown parameters are refused. On loopback with no token configured, no credentials are needed.
security: [{bearer: []}, {session: []}, {}]

paths:
  /api/overview:
    get:
      operationId: getOverview
      summary: What is wrong now, and how many devices are in each status.
      responses:
        "200": {description: The overview., content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}}
        default: {$ref: "#/components/responses/Error"}

  /api/devices:
    get:
      operationId: listDevices
      summary: Devices, ordered by the bytes of their location and then of their id.
      parameters:
        - {name: status, in: query, description: One or more. By default all but retired., explode: false, schema: {type: array, items: {$ref: "#/components/schemas/Status"}}}
        - {name: location, in: query, description: Exactly this location., schema: {type: string}}
        - {name: search, in: query, description: Part of the id or the location. ASCII letters match in either case., schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [devices, total, next, freshness]
                properties:
                  devices: {type: array, items: {$ref: "#/components/schemas/Device"}}
                  total: {type: integer, description: "All devices but the retired, whatever the filters."}
                  next: {$ref: "#/components/schemas/Next"}
                  freshness: {$ref: "#/components/schemas/Freshness"}
        default: {$ref: "#/components/responses/Error"}

  /api/devices/{deviceId}:
    get:
      operationId: getDevice
      summary: One device.
      parameters: [{$ref: "#/components/parameters/deviceId"}, {$ref: "#/components/parameters/id"}]
      responses:
        "200":
          description: The device.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [device, freshness]
                properties:
                  device: {$ref: "#/components/schemas/Device"}
                  freshness: {$ref: "#/components/schemas/Freshness"}
        default: {$ref: "#/components/responses/Error"}

  /api/devices/{deviceId}/history:
    get:
      operationId: getHistory
      summary: A device's hourly figures and its incidents, for at most 366 days.
      parameters:
        - $ref: "#/components/parameters/deviceId"
        - $ref: "#/components/parameters/id"
        - {name: from, in: query, description: By default the oldest hour that is kept., schema: {type: integer}}
        - {name: to, in: query, description: Not included. By default there is no end., schema: {type: integer}}
      responses:
        "200":
          description: The hours and incidents that overlap the period.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [device, hours, incidents, incidentsComplete, freshness]
                properties:
                  device: {$ref: "#/components/schemas/Device"}
                  hours: {type: array, description: Oldest first. Hours without readings are left out., items: {$ref: "#/components/schemas/Hour"}}
                  incidents: {type: array, description: Open ones first. Excursions are those of the types HIGH_TEMPERATURE and LOW_TEMPERATURE., items: {$ref: "#/components/schemas/Incident"}}
                  incidentsComplete: {type: boolean, description: "If false, /api/incidents has the rest."}
                  freshness: {$ref: "#/components/schemas/Freshness"}
        default: {$ref: "#/components/responses/Error"}

  /api/incidents:
    get:
      operationId: listIncidents
      summary: Open incidents by their opening, then past ones by their end, newest first.
      description: A filtered page may be short, or empty, and still have a `next`.
      parameters:
        - {name: status, in: query, schema: {enum: [FIRING, RESOLVED]}}
        - {name: deviceId, in: query, schema: {type: string}}
        - {name: location, in: query, schema: {type: string}}
        - {name: type, in: query, schema: {type: string}}
        - {name: severity, in: query, schema: {$ref: "#/components/schemas/Severity"}}
        - {name: acknowledged, in: query, schema: {type: boolean}}
        - {name: from, in: query, description: Leaves out those that ended before it., schema: {type: integer}}
        - {name: to, in: query, description: Leaves out those that opened at it or later., schema: {type: integer}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [incidents, next, freshness]
                properties:
                  incidents: {type: array, items: {$ref: "#/components/schemas/Incident"}}
                  next: {$ref: "#/components/schemas/Next"}
                  freshness: {$ref: "#/components/schemas/Freshness"}
        default: {$ref: "#/components/responses/Error"}

  /api/acknowledgements:
    post:
      operationId: acknowledge
      summary: Acknowledges an open incident, or all those of a device. Needs the right to act.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [by]
              oneOf: [{required: [incidentId]}, {required: [deviceId]}]
              properties:
                incidentId: {type: string}
                deviceId: {type: string}
                by: {type: string, description: The person's name.}
      responses:
        "200":
          description: Done. An incident that is over gives 409.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [acknowledged, freshness]
                properties:
                  acknowledged: {type: integer, description: How many incidents.}
                  freshness: {$ref: "#/components/schemas/Freshness"}
        default: {$ref: "#/components/responses/Error"}

  /api/silences:
    get:
      operationId: listSilences
      summary: The silences that have not ended, ordered by id.
      parameters:
        - {name: deviceId, in: query, description: Leaves out those whose pattern does not match this device., schema: {type: string}}
        - {name: location, in: query, description: The same for a location., schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [silences, next, freshness]
                properties:
                  silences: {type: array, items: {$ref: "#/components/schemas/Silence"}}
                  next: {$ref: "#/components/schemas/Next"}
                  freshness: {$ref: "#/components/schemas/Freshness"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createSilence
      summary: Holds back notifications, from now on. Needs the right to act.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [duration, by]
              anyOf: [{required: [deviceId]}, {required: [location]}, {required: [type]}]
              properties:
                deviceId: {type: string, description: "A shell-style pattern, like the next two. Put a backslash before * ? [ and \\ to mean them."}
                location: {type: string}
                type: {type: string}
                duration: {type: string, examples: [90m, 2h]}
                by: {type: string}
                reason: {type: string}
      responses:
        "201":
          description: The new silence.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [silence, freshness]
                properties:
                  silence: {$ref: "#/components/schemas/Silence"}
                  freshness: {$ref: "#/components/schemas/Freshness"}
        default: {$ref: "#/components/responses/Error"}

  /api/silences/{silenceId}:
    delete:
      operationId: deleteSilence
      summary: Ends a silence. Needs the right to act.
      parameters: [{name: silenceId, in: path, required: true, schema: {type: string}}]
      responses:
        "204": {description: It has ended.}
        default: {$ref: "#/components/responses/Error"}

  /api/reports:
    get:
      operationId: getReport
      summary: The compliance report of stored history, as `sleet report` writes it.
      parameters:
        - {name: format, in: query, schema: {enum: [json, csv, html], default: json}}
        - {name: table, in: query, description: For CSV., schema: {enum: [days, excursions], default: days}}
        - {name: deviceId, in: query, schema: {type: string}}
        - {name: location, in: query, schema: {type: string}}
        - {name: from, in: query, description: The first local day., schema: {type: string, format: date}}
        - {name: to, in: query, description: The last local day., schema: {type: string, format: date}}
        - {name: timezone, in: query, description: By default the topology's., schema: {type: string, examples: [Europe/Berlin]}}
      responses:
        "200":
          description: The report. JSON has one object a line.
          content:
            application/x-ndjson: {schema: {type: string}}
            text/csv: {schema: {type: string}}
            text/html: {schema: {type: string}}
        default: {$ref: "#/components/responses/Error"}

  /api/topology:
    get:
      operationId: getTopology
      summary: The graph, with metrics summed over the live replicas.
      responses:
        "200": {description: The topology., content: {application/json: {schema: {$ref: "#/components/schemas/Topology"}}}}
        default: {$ref: "#/components/responses/Error"}

  /api/live:
    get:
      operationId: followChanges
      summary: A WebSocket that pushes changes, as text messages that each hold one `Message`.
      description: |
        Nothing is queued for a slow client: it gets the newest state when it is ready, and is dropped if it stops
        reading. `overview` comes at once, on a change, and at least every 5 seconds. `topology` comes every second.
      parameters:
        - {name: topics, in: query, explode: false, schema: {type: array, items: {enum: [overview, devices, topology]}, default: [overview, devices]}}
      responses:
        "101": {description: Messages follow., content: {application/json: {schema: {$ref: "#/components/schemas/Message"}}}}
        default: {$ref: "#/components/responses/Error"}

  /api/session:
    get:
      operationId: getSession
      summary: What the caller may do.
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: logIn
      summary: Exchanges a token for a cookie that any replica accepts for 30 days, or until the token changes.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, additionalProperties: false, required: [token], properties: {token: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: logOut
      summary: Removes the cookie from the browser.
      responses:
        "204": {description: It is removed.}
        default: {$ref: "#/components/responses/Error"}

  /api/openapi.yaml:
    get:
      operationId: getDescription
      summary: This file.
      responses:
        "200": {description: This file., content: {application/yaml: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    session: {type: apiKey, in: cookie, name: sleet_session}

  parameters:
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    cursor: {name: cursor, in: query, schema: {type: string}}
    deviceId: {name: deviceId, in: path, required: true, description: Percent-encoded., schema: {type: string}}
    id: {name: id, in: query, description: "Overrides the path's id, as in /api/devices/-?id=a%2Fb. Browsers and proxies alter paths that hold dots or slashes.", schema: {type: string}}

  responses:
    Session:
      description: The caller's rights.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [mayAct, usesTokens]
            properties:
              mayAct: {type: boolean}
              usesTokens: {type: boolean}
    Error:
      description: |
        400 bad input, 401 no valid token, 403 not allowed, 404 no such thing, 405 wrong method, 409 already over,
        413 body too long, 415 body not JSON, 500 damaged data, 503 Redis is away or the replica is busy.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [error]
            properties:
              error: {type: string, description: "The cause, for people."}

  schemas:
    Next: {type: [string, "null"]}
    Severity: {enum: [MEDIUM, HIGH, CRITICAL]}
    Status:
      description: The first that applies. `waiting` is listed in the rules and has not reported yet.
      enum: [retired, offline, fault, high, low, waiting, ok]

    Freshness:
      type: object
      additionalProperties: false
      required: [now, asOf, lag, stale, reason]
      properties:
        now: {type: integer, description: The replica's clock.}
        asOf: {type: [integer, "null"], description: The oldest of the shards' latest checkpoints that this replica has seen.}
        lag: {type: [integer, "null"], description: Input records that the group has yet to process.}
        stale: {type: boolean}
        reason: {type: [string, "null"], description: "Why it is stale, for people."}

    Device:
      type: object
      additionalProperties: false
      required: [deviceId, location, sensorType, status, temperature, readingAt, late, lastSeen, low, high]
      properties:
        deviceId: {type: string}
        location: {type: string}
        sensorType: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        temperature: {type: [number, "null"], description: Of the last reading to be accepted.}
        readingAt: {type: [integer, "null"], description: That reading's timestamp.}
        late: {type: boolean, description: That reading is older than one before it.}
        lastSeen: {type: [integer, "null"], description: "When the last message was processed, accepted or not."}
        low: {type: [number, "null"]}
        high: {type: [number, "null"]}

    Hour:
      type: object
      additionalProperties: false
      required: [hourBucket, start, count, min, max, average, final]
      properties:
        hourBucket: {type: integer}
        start: {type: integer}
        count: {type: integer}
        min: {type: number}
        max: {type: number}
        average: {type: number}
        final: {type: boolean}

    Incident:
      type: object
      additionalProperties: false
      required: [incidentId, type, status, severity, deviceId, location, temperature, threshold, message, late, openedAt, endedAt, heldBy, acknowledgedBy, acknowledgedAt]
      properties:
        incidentId: {type: string}
        type: {type: string}
        status: {enum: [FIRING, RESOLVED]}
        severity: {$ref: "#/components/schemas/Severity", description: The worst so far.}
        deviceId: {type: string}
        location: {type: string}
        temperature: {type: [number, "null"]}
        threshold: {type: [number, "null"]}
        message: {type: string}
        late: {type: boolean}
        openedAt: {type: integer}
        endedAt: {type: [integer, "null"]}
        heldBy: {enum: [silence, defrost, null], description: What held back the notification of its opening.}
        acknowledgedBy: {type: [string, "null"]}
        acknowledgedAt: {type: [integer, "null"]}

    Silence:
      type: object
      additionalProperties: false
      required: [id, deviceId, location, type, from, until, by, reason]
      properties:
        id: {type: string}
        deviceId: {type: [string, "null"]}
        location: {type: [string, "null"]}
        type: {type: [string, "null"]}
        from: {type: integer}
        until: {type: integer}
        by: {type: [string, "null"]}
        reason: {type: [string, "null"]}

    Overview:
      type: object
      additionalProperties: false
      required: [name, hasDevices, incidents, openIncidents, silences, devices, freshness]
      properties:
        name: {type: string, description: The topology's.}
        hasDevices: {type: boolean, description: False for a topology without a temperature_alert bolt.}
        incidents:
          description: "At most 100 of the newest 1,000 open ones: unacknowledged first, then by severity, then newest."
          type: array
          items: {$ref: "#/components/schemas/Incident"}
        openIncidents: {type: integer}
        silences: {type: integer}
        devices:
          description: By status. `total` leaves out the retired.
          type: object
          additionalProperties: {type: integer}
          propertyNames: {anyOf: [{const: total}, {$ref: "#/components/schemas/Status"}]}
          minProperties: 8
        freshness: {$ref: "#/components/schemas/Freshness"}

    Component:
      type: object
      additionalProperties: false
      required: [id, type, kind, inputs, reads, writes, executed, emitted, failed, executedPerSecond, emittedPerSecond, failedPerSecond, latencyMicroseconds, lag]
      properties:
        id: {type: string}
        type: {type: string}
        kind: {enum: [spout, bolt]}
        inputs:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [from, stream, grouping, fields]
            properties:
              from: {type: string}
              stream: {type: string}
              grouping: {type: string}
              fields: {type: array, items: {type: string}}
        reads: {type: array, items: {type: string}, description: Kafka topics.}
        writes: {type: array, items: {type: string}}
        executed: {type: integer, description: Since each live replica started.}
        emitted: {type: integer}
        failed: {type: integer}
        executedPerSecond: {type: number, description: Over the last 5 seconds.}
        emittedPerSecond: {type: number}
        failedPerSecond: {type: number}
        latencyMicroseconds: {type: [number, "null"], description: Mean time in the component's own code for a tuple.}
        lag: {type: [integer, "null"], description: Records that a spout has yet to process.}

    Topology:
      type: object
      additionalProperties: false
      required: [name, guarantee, active, replicas, uptimeMs, components, freshness]
      properties:
        name: {type: string}
        guarantee: {enum: [exactly_once, at_least_once]}
        active: {type: boolean}
        replicas: {type: integer}
        uptimeMs: {type: integer, description: Of the oldest replica.}
        components: {type: array, description: Each comes after its inputs., items: {$ref: "#/components/schemas/Component"}}
        freshness: {$ref: "#/components/schemas/Freshness"}

    Changes:
      type: object
      additionalProperties: false
      required: [devices, reload, freshness]
      properties:
        devices: {type: array, description: Those that changed since the last such message., items: {$ref: "#/components/schemas/Device"}}
        reload: {type: boolean, description: "Over 1,024 changed, some were removed or the rules changed, so list them again."}
        freshness: {$ref: "#/components/schemas/Freshness"}

    Message:
      type: object
      additionalProperties: false
      required: [type, data]
      properties: {type: true, data: true}
      oneOf:
        - properties: {type: {const: overview}, data: {$ref: "#/components/schemas/Overview"}}
        - properties: {type: {const: devices}, data: {$ref: "#/components/schemas/Changes"}}
        - properties: {type: {const: topology}, data: {$ref: "#/components/schemas/Topology"}}
        - properties:
            type: {const: error, description: A topic cannot be answered just now. The socket stays open.}
            data: {$ref: "#/components/responses/Error/content/application~1json/schema"}
