# From the repository's root: docker build -f deploy/docker/hubserving/cpu/Dockerfile -t ultralight-ocr:cpu .
ARG BASE=python:3.14-slim-bookworm

FROM ${BASE} AS build
# serve,heic adds HEIC images.
ARG EXTRAS=serve
COPY . /src
RUN python3 -m venv /opt/ppocr \
    && /opt/ppocr/bin/pip install --no-cache-dir "/src[${EXTRAS}]" \
    && /opt/ppocr/bin/pip uninstall --yes pip setuptools

FROM ${BASE}
# PDFium draws the Chinese text of a PDF without embedded fonts with a system font.
RUN apt-get update && apt-get install --yes --no-install-recommends fonts-wqy-microhei && rm -r /var/lib/apt/lists
COPY --from=build /opt/ppocr /opt/ppocr
ENV PATH=/opt/ppocr/bin:$PATH PPOCR_PORT=8868 ORT_DISABLE_TELEMETRY=1
USER 10001:10001
EXPOSE 8868
HEALTHCHECK --interval=15s --timeout=5s --start-period=15s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['PPOCR_PORT'])); c.request('GET', '/health'); assert c.getresponse().status == 200"]
ENTRYPOINT ["ppocr", "serve", "--host", "0.0.0.0"]
