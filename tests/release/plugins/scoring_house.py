"""An engine that gives log-probabilities."""

from goldgate import Engine, register_engine


@register_engine("scoring-house")
class ScoringHouse(Engine):
    def models(self):
        listed = yield from self.fetch("/models")
        return {name: {"weights": "v1"} for name in listed["names"]}

    def request(self, prompt):
        return "/generate", {"input": prompt.text}

    def read_event(self, event):
        return {"text": event.get("piece"), "finish_reason": event.get("end")}

    def score(self, context, continuations):
        found = yield from self.fetch("/likelihoods", body={"start": context, "endings": list(continuations)})
        return {"logprobs": found["sums"]}
