# See docs/install.md.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /image/usr/bin/broker ./cmd/broker \
 && install -Dm644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
 && install -d -m700 -o65532 -g65532 /image/data

FROM scratch
COPY --from=build /image /
USER 65532:65532
# A published port does not reach loopback. Protected mode still refuses other hosts until there is a password.
ENV BROKER_BIND="0.0.0.0 -::" BROKER_DIR=/data
VOLUME /data
WORKDIR /data
EXPOSE 6379 8379
ENTRYPOINT ["/usr/bin/broker"]
