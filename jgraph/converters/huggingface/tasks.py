"""Builds the whole graph for a task: from texts, through the tokenizer and the network, to the task's outputs."""

import json
from collections.abc import Callable, Sequence

from jgraph import ops
from jgraph.converters.huggingface.exporting import exported_network
from jgraph.converters.huggingface.grouping import GROUP_TOKENS, Tokens, in_groups
from jgraph.converters.huggingface.modules import ACTIVATIONS, DEFAULT_POOLING, Pooling, listed_modules
from jgraph.converters.huggingface.networks import Network, stored_network
from jgraph.converters.huggingface.repository import Repository
from jgraph.converters.huggingface.tokenizing import Tokenizing
from jgraph.errors import InvalidArgumentError, UnimplementedError, suggestion
from jgraph.graph import Output, Signature
from jgraph.program.ir import DEFAULT_ENTRY
from jgraph.public_graph import Graph

# Early versions of sentence-transformers named this file after the network.
_TRANSFORMER_FILES = [
    f"sentence_{name}_config.json"
    for name in ("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")
]
_TOKEN_VECTORS = ("token_embeddings", "last_hidden_state")
_POOLED = "sentence_embedding"


def task_graph(repository: Repository, task: str | None) -> Graph:
    model = _TextModel(repository)
    task = task or model.stated_task()
    inputs, outputs = _TASKS[task](model)
    graph = model.graph
    outputs = {name: ops.identity(x, name=name) for name, x in outputs.items()}
    graph.signatures[DEFAULT_ENTRY] = Signature(inputs, outputs)
    if model.prompt is not None:
        graph.signatures["prompted"] = Signature({**inputs, "prompt": model.prompt}, outputs)
    notes = {"task": task, "source": repository.source, "max_length": model.tokenizing.max_length}
    graph.metadata.update({key: str(value) for key, value in notes.items() if value})
    return graph


def require_task(task: str | None) -> None:
    if task is not None and task not in _TASKS:
        raise InvalidArgumentError(f"There is no task {task!r}. Choose {_TASK_NAMES}.{suggestion(task, _TASKS)}")


class _TextModel:
    """A model's settings, and the parts of its graph that the tasks share."""

    def __init__(self, repository: Repository) -> None:
        transformer, *self.later_modules = listed_modules(repository)
        self._files = files = transformer.files
        if files.has("adapter_config.json"):
            raise UnimplementedError("It has a PEFT adapter, in adapter_config.json. Merge that into its base model.")
        self.config = files.settings("config.json")
        self.library = repository.settings("config_sentence_transformers.json", optional=True)
        if self.library.get("model_type", str, "CrossEncoder") not in ("SentenceTransformer", "CrossEncoder"):
            self.library.refuse("model_type")
        self._options = files.settings(
            next(filter(files.has, _TRANSFORMER_FILES), _TRANSFORMER_FILES[0]), optional=True
        )
        self.tokenizing = Tokenizing.of(files, self.config, self._options)
        self.graph = Graph()
        self.prompt = self._prompt()

    def _prompt(self) -> Output | None:
        """What goes before each text, if the model has any prompts. It can be fed."""
        listed = self.library.part("prompts")
        prompts = {name: listed.get(name, str, "") for name in listed.values}
        default = self.library.choice("default_prompt_name", prompts, "")
        self.graph.metadata.update({f"prompt.{name}": prompt for name, prompt in prompts.items() if prompt})
        return self.graph.constant(default, name="prompt") if any(prompts.values()) else None

    def stated_task(self) -> str:
        if self.later_modules:
            return "embedding"
        names = self.config.get("architectures", list, [])
        if any(str(name).endswith("ForSequenceClassification") for name in names):
            return "rerank" if len(self.labels()) == 1 else "classify"
        if names and all(str(name).endswith("Model") and "Head" not in name for name in names):
            return "embedding"
        raise InvalidArgumentError(
            f"Its files do not say which task it is for: its architectures are {names}. "
            f"Give a task, with --task or task=, from {_TASK_NAMES}."
        )

    def labels(self) -> list[str]:
        named = self.config.part("id2label")
        if not named.values:
            return [f"LABEL_{k}" for k in range(self.config.count("num_labels") or 2)]
        if named.values.keys() != set(map(str, range(len(named.values)))):
            self.config.reject("id2label", "numbered from 0")
        return [str(named.values[str(k)]) for k in range(len(named.values))]

    def texts(self, name: str) -> Output:
        return self.graph.placeholder("string", [None], name=name)

    def network(self, outputs: Sequence[str]) -> Network:
        """It gives one of these outputs, of which the last is transformers' own."""
        own = outputs[-1]
        usual = {
            "transformer_task": "sequence-classification" if own == "logits" else "feature-extraction",
            "module_output_name": "scores" if own == "logits" else "token_embeddings",
            "modality_config": {"text": {"method": "forward", "method_output_name": own}},
        }
        self._options.require_only(("max_seq_length", "do_lower_case", "unpad_inputs"), usual)
        stored = stored_network(self._files, outputs)
        return stored or exported_network(self._files, self.config, own, self.tokenizing.max_length)

    def run(self, network: Network, columns: Sequence[Output], finish: Callable[[Output], Output]) -> Output:
        """`finish` makes a row for each text from the network's output."""

        def tokenize(first: Output, second: Output | None = None) -> Tokens:
            return self.tokenizing(first if self.prompt is None else ops.string_join([self.prompt, first]), second)

        group_tokens = 1 if network.mixes_rows else GROUP_TOKENS
        return in_groups(self.graph, columns, tokenize, lambda tokens: finish(network(tokens)), group_tokens)

    def require_classifier(self) -> None:
        if self.later_modules:
            raise InvalidArgumentError("Its modules.json makes an embedding. Use the task embedding.")
        names = self.config.get("architectures", list, [])
        if names and not any(str(name).endswith("ForSequenceClassification") for name in names):
            raise InvalidArgumentError(
                f"Its architectures are {names}, but the task needs one that ends in ForSequenceClassification. "
                "Choose another model or task."
            )

    def logits(self, columns: Sequence[Output]) -> Output:
        return self.run(self.network(["logits"]), columns, lambda x: ops.ensure_shape(x, [None, len(self.labels())]))


def _embedding(model: _TextModel) -> Signature:
    text = model.texts("text")
    pooling = Pooling.of(model.later_modules) if model.later_modules else DEFAULT_POOLING
    # Without modules.json, an ONNX model's own pooled output is the only file that says how to pool.
    network = model.network([*([] if model.later_modules else [_POOLED]), *_TOKEN_VECTORS])
    skipped = None if model.prompt is None or pooling.includes_prompt else model.tokenizing.prompt_length(model.prompt)
    width = model.library.count("truncate_dim")

    def finish(x: Output) -> Output:
        vectors = x if network.output == _POOLED else pooling(x, skipped)
        return vectors[:, :width] if width else vectors

    return Signature({"text": text}, {"embedding": model.run(network, [text], finish)})


def _rerank(model: _TextModel) -> Signature:
    model.require_classifier()
    if (count := len(model.labels())) != 1:
        raise InvalidArgumentError(f"A reranker gives one score, but it has {count} labels. Choose another task.")
    # Three places have held the activation, of which the newest wins.
    activation = model.config.choice("sbert_ce_default_activation_function", ACTIVATIONS, ops.sigmoid)
    for settings in (model.config.part("sentence_transformers"), model.library):
        activation = settings.choice("activation_fn", ACTIVATIONS, activation)
    query, text = model.texts("query"), model.texts("text")
    fits = ops.equal(ops.size(query), 1) | ops.equal(ops.size(query), ops.size(text))
    with model.graph.control_dependencies([ops.assert_(fits, ["Give one query, or one for each text."], name="pairs")]):
        queries = ops.broadcast_to(query, ops.shape(text))
    return Signature({"query": query, "text": text}, {"score": activation(model.logits([queries, text])[:, 0])})


def _classify(model: _TextModel) -> Signature:
    model.require_classifier()
    text, labels = model.texts("text"), model.labels()
    usual = ops.softmax if len(labels) > 1 else ops.sigmoid
    kinds = {"single_label_classification": usual, "multi_label_classification": ops.sigmoid}
    activation = model.config.choice("problem_type", kinds, usual)
    logits = model.logits([text])
    model.graph.metadata["probabilities.labels"] = json.dumps(labels, ensure_ascii=False)
    label = ops.gather(model.graph.constant(labels), ops.argmax(logits, 1))
    return Signature({"text": text}, {"label": label, "probabilities": activation(logits)})


_TASKS = {"embedding": _embedding, "rerank": _rerank, "classify": _classify}
_TASK_NAMES = "embedding, rerank or classify"
