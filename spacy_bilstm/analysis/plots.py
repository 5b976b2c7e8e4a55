"""The report's figures. Plotly reads tags in its labels, so all data is escaped."""

from collections import Counter, defaultdict
from functools import partial
from html import escape as escape_html

import numpy as np
import plotly.graph_objects as go
from plotly.colors import qualitative
from spacy.scorer import PRFScore

from ..arrays import Floats
from .judgements import NONE

MAX_LABELS = 60
OTHERS = "(others)"
COLOURS = qualitative.Dark24 + qualitative.Light24

escape = partial(escape_html, quote=False)


def distribution(scores: dict[str, PRFScore]) -> go.Figure:
    shown = list(scores.items())[:MAX_LABELS]
    names = [escape(label) for label, _ in shown]
    figure = go.Figure(
        [
            go.Bar(name="gold", x=names, y=[s.tp + s.fn for _, s in shown]),
            go.Bar(name="predicted", x=names, y=[s.tp + s.fp for _, s in shown]),
        ]
    )
    return _styled(figure.update_xaxes(_label_axis(names)), height=340)


def confusion(pairs: Counter[tuple[str, str]], labels: list[str]) -> go.Figure:
    """Coloured by each row's shares, so that rare labels show as well as common."""
    shown = labels[:MAX_LABELS] + [OTHERS] * (len(labels) > MAX_LABELS)
    shown += [NONE] * any(NONE in pair for pair in pairs)
    places = {label: i for i, label in enumerate(shown)}
    counts = np.zeros((len(shown), len(shown)), int)
    for (gold, predicted), count in pairs.items():
        counts[places.get(gold, MAX_LABELS), places.get(predicted, MAX_LABELS)] += count
    names = [escape(label) for label in shown]
    heatmap = go.Heatmap(
        x=names,
        y=names,
        z=np.sqrt(counts / counts.sum(1, keepdims=True).clip(1)).tolist(),
        text=[[_short(count) for count in row] for row in counts.tolist()],
        customdata=counts.tolist(),
        texttemplate="%{text}",
        textfont_size=9 if len(shown) > 25 else 12,
        hovertemplate="gold %{y}<br>predicted %{x}<br>%{customdata}<extra></extra>",
        colorscale=[[0, "white"], [1, "#2563a8"]],
        showscale=False,
        xgap=1,
        ygap=1,
    )
    figure = go.Figure(heatmap)
    figure.update_xaxes(_label_axis(names), title="predicted", side="top")
    figure.update_yaxes(_label_axis(names), title="gold", autorange="reversed")
    return _styled(figure, height=200 + len(shown) * (18 if len(shown) > 25 else 32))


def word_map(words: dict[str, str], embeddings: Floats) -> go.Figure:
    """t-SNE of the words' embeddings, coloured by each word's label."""
    # It takes long to import, and many reports have no map.
    from sklearn.manifold import TSNE

    perplexity = min(30, (len(words) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, metric="cosine", max_iter=500, random_state=0)
    points = tsne.fit_transform(embeddings - embeddings.mean(0)).tolist()
    groups = defaultdict(list)
    for (word, label), point in zip(words.items(), points, strict=True):
        groups[label].append((escape(word), *point))
    figure = go.Figure()
    for i, (label, members) in enumerate(
        sorted(groups.items(), key=lambda g: -len(g[1]))
    ):
        text, x, y = zip(*members, strict=True)
        figure.add_scatter(
            x=x,
            y=y,
            text=text,
            name=escape(label),
            mode="markers",
            hoverinfo="text+name",
            marker_color=COLOURS[i % len(COLOURS)],
        )
    return _styled(figure.update_xaxes(visible=False).update_yaxes(visible=False), 640)


def _label_axis(names: list[str]) -> dict[str, object]:
    ticks = [name if len(name) <= 24 else name[:23] + "…" for name in names]
    return {
        "type": "category",
        "tickvals": names,
        "ticktext": ticks,
        "automargin": True,
    }


def _short(count: int) -> str:
    return f"{count / 1000:.0f}k" if count >= 1000 else str(count or "")


def _styled(figure: go.Figure, height: int) -> go.Figure:
    margin = {"t": 30, "r": 10, "b": 30, "l": 30}
    return figure.update_layout(template="simple_white", height=height, margin=margin)
