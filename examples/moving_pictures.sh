#!/bin/sh
# From the four files of QIIME 2's "Moving Pictures" tutorial to the table and the figure of a paper: a rarefied
# UniFrac PCoA, a PERMANOVA of body site given subject, and pairwise tests. Needs curl and jq.
# Usage: moving_pictures.sh FOLDER
set -eu
url=${PROXIMAP_URL:-http://localhost:8000}
call() { curl --silent --show-error --fail-with-body ${PROXIMAP_KEY:+--oauth2-bearer "$PROXIMAP_KEY"} "$@"; }

map='metric=unifrac&method=classical&group_column=body-site'
tests='include=permanova,pairwise,features&terms=subject,body-site&strata=subject'
job=$(call "$url/v1/jobs?$map&$tests" -H 'Prefer: wait=60' \
  -F "data=@$1/table.qza" -F "tree=@$1/rooted-tree.qza" \
  -F "taxonomy=@$1/taxonomy.qza" -F "variables=@$1/sample_metadata.tsv" | jq -r .id)

call "$url/v1/jobs/$job/result?format=statistics" -o tests.csv
call "$url/v1/jobs/$job/plots/map?format=pdf&shape=subject" -o pcoa.pdf
grep -E '^(test|permanova|pairwise,body-site),' tests.csv
