"""Selecting a study's runs by language and architecture."""

from dataclasses import dataclass

from wuglab.definition.study import Study
from wuglab.errors import InputError, format_unknown_name
from wuglab_api.operations.services import Services
from wuglab_api.operations.studies import list_languages_and_architectures, load_resolved_definition


@dataclass(frozen=True, kw_only=True)
class RunFilter:
    """A field that is None matches every run."""

    languages: list[str] | None = None
    architecture: str | None = None


def expand_language_name(definition: Study, name: str) -> list[str]:
    """Return the languages that `name` selects: one per training size if it names a learning curve."""
    if name in definition.languages:
        return list(definition.languages[name].expand_by_train_size(name))
    if name not in definition.expanded_languages:
        known_names = {*definition.languages, *definition.expanded_languages}
        raise InputError(format_unknown_name("language", name, known_names))
    return [name]


def build_run_filter(
    services: Services, study_id: int, *, language: str | None, architecture: str | None
) -> RunFilter:
    """Return the filter. An unknown `language` or `architecture` raises `InputError` instead of matching no run."""
    languages = None
    if language is not None:
        languages = expand_language_name(load_resolved_definition(services, study_id), language)
    if architecture is not None:
        _, architectures = list_languages_and_architectures(services, study_id)
        if architecture not in architectures:
            raise InputError(format_unknown_name("architecture", architecture, architectures))
    return RunFilter(languages=languages, architecture=architecture)
