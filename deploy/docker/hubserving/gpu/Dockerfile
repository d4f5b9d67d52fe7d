# From the repository's root, with the index that Paddle's install page gives for your CUDA version:
#   docker build -f deploy/docker/hubserving/gpu/Dockerfile --build-arg PADDLE_INDEX=URL -t ultralight-ocr:gpu .
# Paddle's GPU wheel brings the CUDA libraries; `docker run --gpus all` brings the driver.
# The GPU reads the lines; the detector finds them on the CPU.
# The export step needs Python 3.12.
ARG BASE=python:3.12-slim-bookworm

FROM ${BASE} AS base
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -r /var/lib/apt/lists

# The package holds no Paddle graph, and the GPU needs one. A build has no GPU, so Paddle's CPU build exports it.
FROM base AS export
COPY . /src
RUN python3 -m venv /opt/export \
    && /opt/export/bin/pip install --no-cache-dir '/src[train]' \
    && . /opt/export/bin/activate \
    && python /src/deploy/docker/hubserving/gpu/export_embedded.py /opt/model \
    && chmod -R a+rX /opt/model

FROM base AS build
ARG PADDLE_INDEX
# serve,heic adds HEIC images.
ARG EXTRAS=serve
COPY . /src
RUN python3 -m venv /opt/ppocr \
    && /opt/ppocr/bin/pip install --no-cache-dir --index-url "${PADDLE_INDEX:?}" 'paddlepaddle-gpu>=3.3,<3.4' \
    && /opt/ppocr/bin/pip install --no-cache-dir "/src[${EXTRAS}]" setuptools

FROM base
# PDFium draws the Chinese text of a PDF without embedded fonts with a system font.
RUN apt-get update && apt-get install --yes --no-install-recommends fonts-wqy-microhei && rm -r /var/lib/apt/lists
COPY --from=build /opt/ppocr /opt/ppocr
COPY --from=export /opt/model /opt/model
# Paddle writes a cache under HOME when it is imported.
ENV PATH=/opt/ppocr/bin:$PATH PPOCR_PORT=8868 ORT_DISABLE_TELEMETRY=1 HOME=/tmp NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001
EXPOSE 8868
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['PPOCR_PORT'])); c.request('GET', '/health'); assert c.getresponse().status == 200"]
ENTRYPOINT ["ppocr", "serve", "--host", "0.0.0.0", "--gpu", "--model", "/opt/model"]
