"""Telling SequenceFiles and Avro files apart, without loading their readers."""

from streamkit.job.conf import Conf

SEQUENCE_MAGIC = b"SEQ\x06"
AVRO_MAGIC = b"Obj\x01"


def avro_skips(path: str, conf: Conf) -> bool:
    return not path.endswith(".avro") and conf.get_bool("avro.mapred.ignore.inputs.without.extension", True)
