# Optional. This has each check call the tool through a real turn of the agent.
plugins:
  - path: .
    calls:
      - { tool: greet, arguments: { who: Ada }, expect: "Hello, Ada" }
