# A non-metric ordination of vegan's dune meadows, handed back to vegan's own tools.
# Needs httr, jsonlite and vegan: Rscript examples/dune.R
library(httr)
data(dune, dune.env, package = "vegan")

url <- Sys.getenv("PROXIMAP_URL", "http://localhost:8000")
key <- Sys.getenv("PROXIMAP_KEY")

proximap <- function(d, ...) {
  request <- list(condensed = I(as.vector(d)), labels = labels(d), ...)
  # By default jsonlite would round to four decimals, and write NA as text.
  body <- jsonlite::toJSON(request, auto_unbox = TRUE, digits = NA, na = "null", null = "null")
  response <- POST(paste0(url, "/v1/embeddings"), content_type_json(), body = body,
                   if (nzchar(key)) add_headers(Authorization = paste("Bearer", key)))
  reply <- jsonlite::fromJSON(content(response, "text", encoding = "UTF-8"))
  if (http_error(response)) stop(reply$detail)
  rownames(reply$coordinates) <- reply$labels
  reply
}

map <- proximap(vegan::vegdist(dune, "bray"), transform = "ordinal")
cat(sprintf("Stress-1 is %.4f.\n", map$stress$stress1))
print(vegan::envfit(map$coordinates, dune.env[c("A1", "Management")], permutations = 0))
