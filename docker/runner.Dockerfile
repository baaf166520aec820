ARG PYTHON_BASE=python:3.12-slim
FROM ${PYTHON_BASE}
WORKDIR /src
# The dependencies first, so that editing a case does not fetch them again.
COPY pyproject.toml .
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], 'hatchling', sep='\n')" >/tmp/needs.txt \
 && pip install --no-cache-dir --quiet -r /tmp/needs.txt
COPY . .
RUN pip install --no-cache-dir --quiet --no-deps --no-build-isolation .
WORKDIR /run-here
CMD ["sh", "/src/docker/runner.sh"]
