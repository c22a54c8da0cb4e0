"""How likely a model finds a text, from an endpoint whose completions can echo their prompt, as vLLM's do."""

from pytest_xrepotest.errors import EndpointError
from pytest_xrepotest.models.address import find_address
from pytest_xrepotest.models.secrets import Secrets
from pytest_xrepotest.settings import Settings


class Likelihood:
    def __init__(self, settings: Settings) -> None:
        self._model, self._address = settings.model, find_address(settings)
        self._secrets = Secrets.of_requests(settings, self._address)
        self._client = self._address.client(default_headers=settings.header, max_retries=settings.retries)

    def __call__(self, text: str) -> list[float]:
        """The logarithm of each token's probability, but for the first."""
        import openai

        try:
            reply = self._client.completions.create(model=self._model, prompt=text, echo=True, logprobs=1, max_tokens=1)
        except openai.OpenAIError as error:
            raise EndpointError(
                f"the call to {self._address.public_url} failed: {self._secrets.in_error(str(error))[:500]}"
            ) from None
        given = getattr(reply.choices[0].logprobs, "token_logprobs", None) if reply.choices else None
        # The last is the one token that was generated. Alone, it shows that the prompt was not echoed.
        if not given or len(given) < 2:
            raise EndpointError(f"{self._address.public_url} gives no log-probabilities of a prompt; vLLM does")
        return [each for each in given[:-1] if each is not None]
