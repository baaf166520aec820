FROM readproof-base:debian
RUN apt-get update \
 && apt-get install --yes --no-install-recommends python3-pip python-is-python3 \
 && rm -rf /var/lib/apt/lists/* /usr/lib/python3*/EXTERNALLY-MANAGED
