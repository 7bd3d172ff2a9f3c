# The smallest topology: three messages to the console. It needs no server.
#   sleet run topologies/hello.yaml
name: hello

spouts:
  - id: messages
    type: list
    items:
      - Hello, world!
      - This is Sleet.
      - Goodbye.

bolts:
  - id: print
    type: log
    inputs: [{from: messages}]
    field: value
