# vegan's dune meadows: a non-metric ordination and its tests, each beside vegan's own answer.
# Needs httr, jsonlite and vegan: Rscript examples/dune.R
library(httr)
suppressPackageStartupMessages(library(vegan))
data(dune, dune.env)

url <- Sys.getenv("PROXIMAP_URL", "http://localhost:8000")
key <- Sys.getenv("PROXIMAP_KEY")

proximap <- function(route, ...) {
  # By default jsonlite would round to four decimals, and write NA as text.
  body <- jsonlite::toJSON(list(...), auto_unbox = TRUE, digits = NA, na = "null", null = "null")
  response <- POST(paste0(url, "/v1/", route), content_type_json(), body = body,
                   if (nzchar(key)) add_headers(Authorization = paste("Bearer", key)))
  reply <- jsonlite::fromJSON(content(response, "text", encoding = "UTF-8"), simplifyDataFrame = FALSE)
  if (http_error(response)) stop(reply$detail)
  if (!is.null(reply$labels)) rownames(reply$coordinates) <- reply$labels
  if (!is.null(reply$variables)) names(reply$variables) <- sapply(reply$variables, `[[`, "name")
  reply
}

as_variables <- function(frame) {
  unname(Map(function(name, column) {
    if (is.numeric(column)) list(name = name, numbers = column)
    else list(name = name, categories = as.character(column))
  }, names(frame), frame))
}

d <- vegdist(dune, "bray")
map <- proximap("embeddings", condensed = as.vector(d), labels = labels(d), transform = "ordinal",
                variables = as_variables(dune.env), include = I("variables"))
soil <- map$variables$A1
management <- map$variables$Management

set.seed(1)
nmds <- metaMDS(d, trymax = 100, trace = 0)
fits <- envfit(map$coordinates, dune.env[c("A1", "Management")])
permanova <- adonis2(d ~ Management, dune.env)
dispersion <- permutest(betadisper(d, dune.env$Management))$tab
pcoa <- cmdscale(d)
procrustes <- protest(pcoa, map$coordinates)
aligned <- proximap("alignments", coordinates = map$coordinates, target = pcoa, permutations = 999)

compared <- rbind(
  "metaMDS stress" = c(map$stress$stress1, nmds$stress, NA, NA),
  "envfit r2, A1" = c(soil$r2, fits$vectors$r, soil$p, fits$vectors$pvals),
  "envfit r2, Management" = c(management$r2, fits$factors$r, management$p, fits$factors$pvals),
  "adonis2 F" = c(management$permanova$f, permanova$F[1], management$permanova$p, permanova$`Pr(>F)`[1]),
  "betadisper F" = c(management$dispersion$f, dispersion$F[1], management$dispersion$p, dispersion$`Pr(>F)`[1]),
  "protest correlation" = c(aligned$correlation, procrustes$t0, aligned$p, procrustes$signif)
)
colnames(compared) <- c("proximap", "vegan", "our p", "vegan's p")
print(compared, digits = 6, na.print = "")
