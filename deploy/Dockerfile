# Build from the repository's root: docker build -f deploy/Dockerfile -t moorage .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY schemas schemas
COPY services services
COPY tools tools
RUN python -m venv /opt/moorage && /opt/moorage/bin/pip install --no-cache-dir ".[kubernetes]"

FROM python:3.11-slim
COPY --from=build /opt/moorage /opt/moorage
RUN useradd --uid 10001 --create-home moorage
USER 10001
WORKDIR /home/moorage
ENV HOME=/home/moorage PATH=/opt/moorage/bin:$PATH
CMD ["moorage", "--help"]
