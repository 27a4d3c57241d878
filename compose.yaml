# The API, PostgreSQL and any number of workers. See "Scaling out" in docs/operations.md.
#
#   PROXIMAP_API_KEYS=owner:SECRET POSTGRES_PASSWORD=OTHERSECRET docker compose up --scale worker=3

x-proximap: &proximap
  build: .
  restart: unless-stopped
  depends_on: [database]
  stop_grace_period: 15s
  volumes:
    - data:/data

x-store: &store
  PROXIMAP_DATABASE_URL: postgresql://proximap@database/proximap
  # Kept out of the URL, where some characters would need escaping.
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}

services:
  api:
    <<: *proximap
    ports:
      - 127.0.0.1:8000:8000
    environment:
      <<: *store
      PROXIMAP_API_KEYS: ${PROXIMAP_API_KEYS:?Set PROXIMAP_API_KEYS to owner:secret}
      PROXIMAP_WORKERS: "0"

  worker:
    <<: *proximap
    command: [worker]
    environment:
      <<: *store
      PROXIMAP_WORKERS: "1"
    healthcheck:
      disable: true # The image's check calls the API.

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: proximap
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data

volumes:
  data:
  database:
