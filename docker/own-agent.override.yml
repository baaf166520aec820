# Puts your own agent in the place of the Python sample. MY_AGENT is its folder, as new-agent writes one.
#
#   MY_AGENT=../my-sdk/agent make compose OVERRIDE=docker/own-agent.override.yml
services:
  cross-sdk-python:
    build:
      context: ${MY_AGENT:?set MY_AGENT to the folder of your agent}
