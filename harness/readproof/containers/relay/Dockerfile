ARG PYTHON_BASE=python:3.12-slim
FROM ${PYTHON_BASE}
COPY tunnel.py /tunnel.py
USER nobody
CMD ["python", "/tunnel.py"]
