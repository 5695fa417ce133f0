- insert:
    - id: signature
      name: dsh-example-signature
