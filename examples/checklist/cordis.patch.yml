- insert:
    - id: checklist
      name: dsh-example-checklist
