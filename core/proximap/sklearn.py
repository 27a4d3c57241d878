"""A scikit-learn estimator. This module alone needs scikit-learn, and `import proximap` does not load it."""

import os
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.metrics import pairwise_distances
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from proximap import Data, InputError, Options, prepare, project, solve
from proximap.arrays import Floats
from proximap.doubts import warn_of_doubts
from proximap.metrics import METRICS
from proximap.runtime.run import Run

# scikit-learn's `haversine` takes radians, where ours takes degrees.
OWN_METRICS = {name: name for name in METRICS if name != "haversine"} | {"l1": "manhattan", "l2": "euclidean"}


class MDS(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Multidimensional scaling with the parameters of `sklearn.manifold.MDS`, and also a `transform`.

    Args:
        n_components: The map's dimensions.
        metric_mds: False fits only the order of the dissimilarities. A precomputed 0 is then missing.
        n_init: The starts of method="smacof" or "geometric". The default method chooses its own.
        init: The first start: "classical_mds" or "random".
        max_iter: The most iterations. By default the method's own limit.
        verbose: Whether to print a summary of the result.
        eps: The relative fall of stress at which to stop. By default the method's own.
        n_jobs: The most cores to use; by default all. The map is the same for any number.
        random_state: The seed. By default it is 0, so that a fit can be repeated.
        dissimilarity: The name that `metric` had before scikit-learn 1.8.
        metric: "precomputed", any metric of proximap or of `pairwise_distances`, or a function of two rows.
        metric_params: Further arguments of that metric.
        normalized_stress: Whether `stress_` is Stress-1 and not raw stress. "auto" is true for non-metric
            fits.
        options: Any of `proximap.Options`, such as `keep_neighbours`. They overrule the parameters above.

    Attributes:
        embedding_: The map, with a row for each sample.
        stress_: Its stress.
        n_iter_: The iterations of the winning start.
        result_: The whole `proximap.Embedding`.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        metric_mds: bool = True,
        n_init: int = 1,
        init: str = "classical_mds",
        max_iter: int | None = None,
        verbose: int = 0,
        eps: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        dissimilarity: str | None = None,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        normalized_stress: bool | str = "auto",
        **options: Any,
    ):
        self.n_components = n_components
        self.metric_mds = metric_mds
        self.n_init = n_init
        self.init = init
        self.max_iter = max_iter
        self.verbose = verbose
        self.eps = eps
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.dissimilarity = dissimilarity
        self.metric = metric
        self.metric_params = metric_params
        self.normalized_stress = normalized_stress
        self._options = options  # Not as attributes, since one of them is named `transform`.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(super().get_params(deep)) | self._options

    def set_params(self, **params: Any) -> Self:
        own = set(self._get_param_names())
        options = {
            name: value for name, value in params.items() if name not in own and hasattr(Options, name)
        }
        super().set_params(**{name: value for name, value in params.items() if name not in options})
        self._options = self._options | options
        return self

    def fit(self, X: Any, y: Any = None, init: Any = None) -> Self:
        """Map the rows of `X`. `init` holds coordinates to start from, and `y` is ignored."""
        X = self._validated(X, reset=True)
        chosen, threads = self._chosen_options(), self._threads()
        if self._own_metric():
            data = Data(points=X, initial=init)
        else:
            data = Data(distances=self._distances(X, X), initial=init)
        self._X, self._problem = X, prepare(data, chosen, threads=threads)
        self.result_ = result = solve(self._problem, threads=threads)
        is_normalized = (
            chosen.transform == "ordinal" if self.normalized_stress == "auto" else self.normalized_stress
        )
        self.stress_ = result.stress.stress1 if is_normalized else result.stress.raw
        self.embedding_, self.n_iter_ = result.coordinates, max(result.iterations, 1)
        self._n_features_out = chosen.dimensions
        if self.verbose:
            print(result)
        warn_of_doubts(result.warnings)
        return self

    def fit_transform(self, X: Any, y: Any = None, init: Any = None) -> Floats:
        """Map the rows of `X`, and return their coordinates."""
        return self.fit(X, init=init).embedding_

    def transform(self, X: Any) -> Floats:
        """Place new rows on the fitted map, which stays still.

        With metric="precomputed", `X` needs a column for each mapped object.
        """
        check_is_fitted(self)
        X = self._validated(X, reset=False)
        new: dict[str, Any] = (
            {"points": X} if self._own_metric() else {"distances": self._distances(X, self._X)}
        )
        if self._reads_zero_as_missing():  # A new row at zero from a mapped one is its copy.
            new["missing_values"] = ()
        placed = project(self.result_, **new, source=self._problem, threads=self._threads())
        warn_of_doubts(placed.warnings)
        return placed.coordinates

    @property
    def dissimilarity_matrix_(self) -> Floats:
        """The dissimilarities among the mapped rows. They are not kept, and so are computed on each use."""
        check_is_fitted(self)
        if not (cloud := self._problem.cloud):
            return self._distances(self._X, self._X)
        with Run(self._threads()) as run:
            return cloud.square(slice(None), run)[0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._metric() == "precomputed"
        tags.input_tags.positive_only = tags.input_tags.pairwise and not self._options
        tags.input_tags.allow_nan = self._metric() in ("precomputed", "gower") or "gaps" in self._options
        return tags

    def _metric(self) -> Any:
        """Return the metric. Before scikit-learn 1.8, `metric` was what `metric_mds` is now."""
        return self.dissimilarity or ("euclidean" if isinstance(self.metric, bool) else self.metric)

    def _own_metric(self) -> str | None:
        """Return proximap's name for the metric, or None if the distances come from elsewhere."""
        return None if self.metric_params or callable(self._metric()) else OWN_METRICS.get(self._metric())

    def _is_ordinal(self) -> bool:
        return self.metric is False or not self.metric_mds

    def _reads_zero_as_missing(self) -> bool:
        return self._is_ordinal() and self._metric() == "precomputed"

    def _distances(self, rows: Floats, mapped: Floats) -> Floats:
        if self._metric() == "precomputed":
            return rows
        others = None if rows is mapped else mapped
        return np.asarray(pairwise_distances(rows, others, self._metric(), **self.metric_params or {}))

    def _validated(self, X: Any, *, reset: bool) -> Floats:
        """Return `X` as checked floats.

        The rows to fit are copied, since `transform` needs them unchanged.
        """
        tags = self.__sklearn_tags__().input_tags
        finite = "allow-nan" if tags.allow_nan else True
        checks = {"ensure_all_finite": finite, "ensure_non_negative": tags.positive_only, "copy": reset}
        return np.asarray(validate_data(self, X, reset=reset, dtype=[np.float64, np.float32], **checks))

    def _threads(self) -> int | None:
        """Return `n_jobs` as a count. As in joblib, -1 is all cores and -2 all but one."""
        return (
            max((os.cpu_count() or 1) + 1 + self.n_jobs, 1)
            if self.n_jobs and self.n_jobs < 0
            else self.n_jobs
        )

    def _chosen_options(self) -> Options:
        """Translate scikit-learn's parameters into `Options`, without any that the method does not take."""
        if self.init not in ("classical_mds", "random"):
            raise InputError(f"`init` must be 'classical_mds' or 'random', not {self.init!r}.", field="init")
        seed = self.random_state
        if not isinstance(seed, Integral | None):
            seed = check_random_state(seed).randint(2**31 - 1)
        method = Options.parse({"method": self._options.get("method")})
        searching = {
            "init": self.init.removesuffix("_mds"),
            "starts": None if method.method == "auto" else self.n_init,
            "max_iterations": self.max_iter,
            "tolerance": self.eps,
            "seed": seed,
        }
        given = {
            "dimensions": self.n_components,
            "metric": self._own_metric(),
            "transform": "ordinal" if self._is_ordinal() else None,
            "missing_values": (0,) if self._reads_zero_as_missing() else None,
            **{name: value for name, value in searching.items() if method.applies(name)},
        }
        return Options.parse(given | self._options)
