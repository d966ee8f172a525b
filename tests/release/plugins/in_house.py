"""The engine of the release's manual, as it stood there."""

from goldgate import Engine, register_engine


@register_engine("in-house")
class InHouse(Engine):
    default_url = "http://127.0.0.1:9000"
    key_variable = "IN_HOUSE_KEY"

    def models(self):
        listed = yield from self.fetch("/models")
        return {name: {} for name in listed["names"]}

    def request(self, prompt):
        limit = prompt.max_tokens or self.config.max_tokens
        return "/generate", {"model": self.model, "input": prompt.text, "limit": limit}

    def read_event(self, event):
        counts = {"prompt_tokens": event.get("read"), "output_tokens": event.get("written")}
        return {"text": event.get("piece"), "finish_reason": event.get("end"), **counts}
