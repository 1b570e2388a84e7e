import numpy as np
import pytest
from optional import library

import jgraph as jg

library("skl2onnx")
from sklearn import cluster, compose, decomposition, ensemble, linear_model, pipeline, preprocessing, svm  # noqa: E402
from sklearn.feature_extraction.text import TfidfVectorizer  # noqa: E402

X = np.random.default_rng(0).normal(size=(200, 4)).astype("float32")
AMOUNT = X[:, 0] * X[:, 1] + X[:, 2]
KIND = np.digitize(AMOUNT, [-0.5, 0.5])


def run(graph, *inputs, engine="numpy"):
    feeds, fetches = graph.signatures["serving_default"]
    return jg.Session(graph, engine=engine).run(list(fetches.values()), dict(zip(feeds, inputs, strict=True)))


def boosted(name, kind):
    quiet = {"verbose": -1} if name == "lightgbm" else {}
    return getattr(library(name), kind)(n_estimators=5, n_jobs=1, **quiet)


@pytest.mark.parametrize(
    "make",
    [
        lambda: pipeline.make_pipeline(preprocessing.StandardScaler(), linear_model.LogisticRegression()),
        lambda: ensemble.RandomForestClassifier(5, random_state=0),
        lambda: boosted("xgboost", "XGBClassifier"),
        lambda: pipeline.make_pipeline(preprocessing.MinMaxScaler(), boosted("lightgbm", "LGBMClassifier")),
    ],
)
@pytest.mark.parametrize("labels", [KIND, KIND // 2])
def test_a_classifier_agrees_on_other_rows(make, labels, engine):
    fitted = make().fit(X[:150], labels[:150])
    label, probabilities = run(jg.from_sklearn(fitted, X[:3]), X[150:], engine=engine)
    np.testing.assert_array_equal(label, fitted.predict(X[150:]))
    np.testing.assert_allclose(probabilities, fitted.predict_proba(X[150:]), atol=1e-5)


@pytest.mark.parametrize(
    "make", [svm.SVR, lambda: boosted("xgboost", "XGBRegressor"), lambda: boosted("lightgbm", "LGBMRegressor")]
)
def test_a_regressor_agrees_on_other_rows(make):
    fitted = make().fit(X[:150], AMOUNT[:150])
    (amounts,) = run(jg.from_sklearn(fitted, X[:3]), X[150:])
    np.testing.assert_allclose(amounts[:, 0], fitted.predict(X[150:]), atol=1e-5)


@pytest.mark.parametrize("estimator", [decomposition.PCA(2), cluster.KMeans(3, random_state=0)])
def test_a_transformer_agrees_on_other_rows(estimator):
    fitted = estimator.fit(X[:150])
    np.testing.assert_allclose(run(jg.from_sklearn(fitted, X[:3]), X[150:])[-1], fitted.transform(X[150:]), atol=1e-4)


@pytest.mark.parametrize("rows", [X, np.round(X * 9).astype("float64")])
def test_trees_that_split_exactly_at_scaled_values_agree(rows):
    fitted = pipeline.make_pipeline(preprocessing.StandardScaler(), boosted("xgboost", "XGBRegressor")).fit(
        rows, AMOUNT
    )
    np.testing.assert_allclose(run(jg.from_sklearn(fitted, rows[:1]), rows)[0][:, 0], fitted.predict(rows), atol=1e-5)


def test_texts_and_labels_may_be_strings():
    texts, labels = ["a good film", "a bad film", "good acting", "bad acting"], ["yes", "no", "yes", "no"]
    fitted = pipeline.make_pipeline(TfidfVectorizer(), linear_model.LogisticRegression()).fit(texts, labels)
    assert run(jg.from_sklearn(fitted, texts), ["so good", "so bad"])[0].tolist() == [b"yes", b"no"]


def test_a_conversion_that_disagrees_is_refused():
    fitted = linear_model.LinearRegression().fit(X, AMOUNT)
    fitted.predict = lambda rows: rows @ fitted.coef_ + fitted.intercept_ + 0.01
    with pytest.raises(jg.FailedPreconditionError, match="disagrees with the original: 3 of 3 values differ"):
        jg.from_sklearn(fitted, X[:3])


@pytest.mark.parametrize(
    ("estimator", "error", "message"),
    [
        ("model.pkl", jg.InvalidArgumentError, "Expected a fitted estimator"),
        (linear_model.Ridge(), jg.InvalidArgumentError, "not fitted"),
        (preprocessing.FunctionTransformer(np.sin).fit(X), jg.UnimplementedError, "skl2onnx cannot convert"),
    ],
)
def test_what_cannot_be_converted_says_why(estimator, error, message):
    with pytest.raises(error, match=message):
        jg.from_sklearn(estimator, X[:3])


@pytest.mark.long
def test_the_columns_of_a_data_frame_become_inputs():
    frame = library("pandas").DataFrame({"age": KIND * 9, "pay": X[:, 0], "city": np.array(["a", "é"])[KIND % 2]})
    columns = compose.make_column_transformer(
        (preprocessing.StandardScaler(), ["age", "pay"]), (preprocessing.OneHotEncoder(), ["city"])
    )
    fitted = pipeline.make_pipeline(columns, linear_model.Ridge()).fit(frame, AMOUNT)
    model = jg.compile(jg.from_sklearn(fitted, frame[:3]))
    (amounts,) = model.run({name: frame[[name]].to_numpy() for name in frame}).values()
    np.testing.assert_allclose(amounts[:, 0], fitted.predict(frame), atol=1e-5)


@pytest.mark.long
def test_xgboost_may_know_its_features_by_name():
    frame = library("pandas").DataFrame(X, columns=["f3", "fare", "age", "f0"])
    fitted = boosted("xgboost", "XGBRegressor").fit(frame, AMOUNT)
    np.testing.assert_allclose(run(jg.from_sklearn(fitted, frame[:3]), X)[0][:, 0], fitted.predict(frame), atol=1e-5)
    assert fitted.get_booster().feature_names == list(frame)
