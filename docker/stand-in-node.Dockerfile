FROM readproof-base:debian
COPY tool /opt/tool
