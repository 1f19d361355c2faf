# For a GPU trainer, build with --build-arg CUDA=1, which takes PyPI's torch and its CUDA.
FROM python:3.11-slim-bookworm
ARG CUDA=""
ENV PIP_NO_CACHE_DIR=1 PATH=/opt/dwell/bin:$PATH DWELL_HOME=/var/lib/dwell DWELL_LOG_FORMAT=json

COPY scripts/create-venv.sh /src/scripts/
RUN if [ -n "$CUDA" ]; then python -m venv /opt/dwell; else sh /src/scripts/create-venv.sh /opt/dwell; fi
COPY . /src
RUN pip install /src && useradd --system --create-home --home-dir /var/lib/dwell dwell

USER dwell
WORKDIR /var/lib/dwell
EXPOSE 8000
HEALTHCHECK --start-period=60s --timeout=10s \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["dwellctl"]
CMD ["serve", "--host", "0.0.0.0", "--no-link"]
