// Uses the types that openapi-typescript generated. It must compile under --strict, with no casts.
import createClient from "openapi-fetch";
import type { paths } from "./schema.js";

declare const process: { argv: string[] };

const client = createClient<paths>({ baseUrl: process.argv[2] });
const body = { labels: ["A", "B", "C"], condensed: [3, 5, 4] };

const solved = await client.POST("/v1/embeddings", { body: { ...body, method: "classical" } });
const refused = await client.POST("/v1/embeddings", { body: { ...body, dimensions: 0 } });
const submitted = await client.POST("/v1/jobs", { body });
if (!submitted.data) throw new Error(submitted.error.detail);

const interval = await client.POST("/v1/embeddings", { body: { ...body, transform: "interval" } });
const distances = [[0, 3, 5], [3, 0, 4], [5, 4, 0]];
const placed = await Promise.all(
  [solved, interval].map(({ data }) => client.POST("/v1/projections", { body: { embedding: data, distances } })),
);

const requests = [body, { ...body, dimensions: 0 }];
const batch = await client.POST("/v1/batches", { body: { requests }, params: { query: { method: "smacof" } } });

const path = { id: submitted.data.id };
const ended = await client.GET("/v1/jobs/{id}", { params: { path, header: { Prefer: "wait=60" } } });
const result = await client.GET("/v1/jobs/{id}/result", { params: { path } });
const plot = await client.GET("/v1/jobs/{id}/plots/map", { params: { path, query: { format: "png" } }, parseAs: "blob" });

console.log(
  JSON.stringify({
    solved: solved.data?.coordinates,
    placed: placed.map(({ data }) => data?.coordinates),
    batch: batch.data?.results.map(({ embedding, error }) => embedding?.options.method ?? error?.field),
    status: ended.data?.status,
    result: result.data?.coordinates,
    error: [refused.error?.type, refused.error?.field],
    plot: (await plot.data?.text())?.slice(1, 4),
  }),
);
