"""TextOutputFormat."""

from collections.abc import Iterable

from streamkit.formats.codecs import output_codec
from streamkit.job.conf import Conf
from streamkit.shuffle.batch import KEY_ONLY, Batch
from streamkit.shuffle.pipeline import consume_behind


class TextOutput:
    def __init__(self, conf: Conf, has_values: bool) -> None:
        self._conf = conf
        self._codec = output_codec(conf)
        self.suffix = self._codec.suffix if self._codec else ""
        self.separator = conf.get_bytes("mapreduce.output.textoutputformat.separator") if has_values else KEY_ONLY

    def write(self, path: str, batches: Iterable[Batch]) -> None:
        compressor = self._codec.compressor(self._conf) if self._codec else None
        with open(path, "wb") as file:

            def write(data: memoryview) -> None:
                file.write(compressor.compress(data) if compressor else data)

            consume_behind(write, (batch.laid_out(self.separator).lines.data.data for batch in batches))
            if compressor:
                file.write(compressor.flush())
