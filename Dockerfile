FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/fieldtwin ./cmd/fieldtwin

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates curl ffmpeg \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --no-create-home fieldtwin \
 && install --directory --owner fieldtwin /data
COPY --from=build /out/fieldtwin /usr/local/bin/fieldtwin
USER 10001
ENV FIELDTWIN_DATA=/data FIELDTWIN_LOG_FORMAT=json
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["fieldtwin"]
# This address needs FIELDTWIN_TOKEN.
CMD ["serve", "--addr", "0.0.0.0:8080"]
