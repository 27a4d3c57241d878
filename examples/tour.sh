#!/bin/sh
# The API with curl and jq: a map at once, then the same data as a job, with its picture.
set -eu
url=${PROXIMAP_URL:-http://localhost:8000}
cities=$(dirname "$0")/cities.json

call() {
    curl --silent --show-error --fail-with-body ${PROXIMAP_KEY:+--oauth2-bearer "$PROXIMAP_KEY"} "$@"
}

call "$url/v1/embeddings" --data-binary "@$cities" -H 'Accept: text/csv'

job=$(call "$url/v1/jobs?method=classical" --data-binary "@$cities" | jq -er .id)
call "$url/v1/jobs/$job" -H 'Prefer: wait=60' | jq -r .status
call "$url/v1/jobs/$job/result" | jq -c '{stress1: .stress.stress1, eigenvalues}'
call "$url/v1/jobs/$job/plots/map" --output cities.svg
call "$url/v1/jobs/$job" -X DELETE
