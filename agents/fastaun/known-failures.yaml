format: 1
agents: {}
