# Built from the root of the checkout. It holds no workspace and no secret.
FROM python:3.13-slim

COPY pyproject.toml setup.cfg README.md /source/
COPY llamphouse /source/llamphouse
COPY llamphouse_server /source/llamphouse_server
RUN pip install --no-cache-dir "/source[postgres,redis]" \
    && rm -r /source \
    && useradd --create-home --uid 10001 llamphouse

USER llamphouse
# The state is kept here, so that the workspace can be mounted read-only.
ENV LAMPSON_HOME=/home/llamphouse
WORKDIR /workspace
EXPOSE 8000
CMD ["llamphouse", "serve", "--host", "0.0.0.0"]
