- insert:
    - id: greeter
      name: dsh-example-greeter
