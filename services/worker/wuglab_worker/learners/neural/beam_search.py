"""OpenNMT-py's beam search with an optimal stopping criterion."""

import math

import torch
from onmt.translate import BeamSearch, GNMTGlobalScorer

from wuglab_worker.learners.neural.vocabulary import BOS, EOS, PAD, UNK


class OptimalStoppingBeamSearch(BeamSearch):
    """Searches each input while an unfinished prefix outscores the worst of its `n_best` hypotheses.

    OpenNMT-py stops once `beam_size` hypotheses have finished, so it can miss a longer, more probable form.
    Log probabilities only decrease with length, so the top hypotheses here do not depend on `n_best`.
    """

    def __init__(self, max_lengths: torch.Tensor, *, beam_size: int, n_best: int) -> None:
        """`max_lengths` is (batch,): the maximum output length for each input, excluding EOS."""
        batch_size, max_length = len(max_lengths), int(max_lengths.max())
        super().__init__(
            beam_size,
            batch_size=batch_size,
            pad=PAD,
            bos=BOS,
            eos=EOS,
            unk=UNK,
            start=BOS,
            n_best=n_best,
            global_scorer=GNMTGlobalScorer(1.0, 0.0, "none", "none"),
            min_length=0,
            max_length=max_length + 2,
            return_attention=False,
            block_ngram_repeat=0,
            exclusion_tokens=set(),
            stepwise_penalty=False,
            ratio=0.0,
            ban_unk_token=False,
        )
        self._max_lengths = max_lengths
        self.best_log_probs = torch.full((batch_size, n_best), -math.inf, device=max_lengths.device)
        self.best_token_ids = max_lengths.new_full((batch_size, n_best, max_length + 1), EOS)
        self.is_truncated = torch.zeros_like(max_lengths, dtype=torch.bool)
        """(batch,): whether an unfinished prefix had the highest score at the maximum length."""

    def advance(self, log_probs: torch.Tensor, attn: None = None) -> None:
        """Extend the beams by one token, masking UNK, PAD and BOS in `log_probs` in place."""
        log_probs[:, :EOS] = -math.inf
        super().advance(log_probs, attn)

    def update_finished(self) -> None:
        """Record the finished hypotheses, and remove the inputs that meet the stopping criterion."""
        batch_indices = self.batch_offset.to(self._max_lengths.device)
        active_count = len(batch_indices)
        prefixes = self.alive_seq.view(active_count, self.beam_size, -1)
        if self.is_finished.any():
            self._record_finished_hypotheses(batch_indices, prefixes[:, :, 1:])
            self.topk_log_probs.masked_fill_(self.is_finished, -math.inf)
        finished_scores, best_prefix_scores = self.best_log_probs[batch_indices], self.topk_log_probs.amax(1)
        at_max_length = self._max_lengths[batch_indices] < len(self) - 1
        self.is_truncated[batch_indices] = at_max_length & (best_prefix_scores > finished_scores[:, 0])
        remaining = ((best_prefix_scores > finished_scores[:, -1]) & ~at_max_length).nonzero()[:, 0].cpu()
        self.done = not len(remaining)
        if 0 < len(remaining) < active_count:
            self.remove_finished_batches(len(remaining), active_count, remaining, prefixes, None, len(self))

    def _record_finished_hypotheses(self, batch_indices: torch.Tensor, token_ids: torch.Tensor) -> None:
        """Merge the finished beams of `token_ids`, (batch, beam, position), into the n-best lists."""
        finished_scores = self.topk_log_probs.masked_fill(~self.is_finished, -math.inf)
        scores = torch.cat([self.best_log_probs[batch_indices], finished_scores], 1)
        sorted_scores, sort_indices = scores.sort(descending=True, stable=True)
        padding_length = self.best_token_ids.shape[2] - token_ids.shape[2]
        padded_ids = torch.nn.functional.pad(token_ids, (0, padding_length), value=EOS)
        candidates = torch.cat([self.best_token_ids[batch_indices], padded_ids], 1)
        self.best_log_probs[batch_indices] = sorted_scores[:, : self.n_best]
        self.best_token_ids[batch_indices] = candidates.take_along_dim(
            sort_indices[:, : self.n_best, None], 1
        )
