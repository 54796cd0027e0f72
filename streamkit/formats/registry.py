"""The formats by class name. A module is imported only when a job names it."""

from streamkit.formats.reading import InputFormat
from streamkit.formats.writables import Types
from streamkit.formats.writing import OutputFormat
from streamkit.job import classes
from streamkit.job.classes import LIB, MAPRED
from streamkit.job.conf import Conf

INPUT_FORMATS = {
    classes.TEXT_INPUT: "text.TEXT_FORMAT",
    classes.KEY_VALUE_INPUT: "text.KEY_VALUE_FORMAT",
    LIB + "NLineInputFormat": "n_lines.FORMAT",
    classes.COMBINE_INPUT: "combine.FORMAT",
    MAPRED + "SequenceFileInputFormat": "sequence_input.FORMAT",
    MAPRED + "SequenceFileAsTextInputFormat": "sequence_input.AS_TEXT_FORMAT",
    classes.AVRO_INPUT: "avro.FORMAT",
    classes.STREAM_INPUT: "text.KEY_VALUE_FORMAT",  # unless it is given one of the record readers
}
RECORD_READERS = {classes.XML_READER: "xml.FORMAT", MAPRED + "LineRecordReader": "text.KEY_VALUE_FORMAT"}
OUTPUT_FORMATS = {
    classes.TEXT_OUTPUT: "text_output.TextOutput",
    classes.MULTIPLE_TEXT_OUTPUT: "text_output.TextOutput",
    classes.NULL_OUTPUT: "text_output.TextOutput",  # which is never asked to write
    classes.SEQUENCE_OUTPUT: "sequence_output.SequenceOutput",
    classes.AVRO_OUTPUT: "avro.AvroOutput",
}


def input_format(conf: Conf) -> InputFormat:
    name = conf.get_class("mapred.input.format.class", classes.TEXT_INPUT)
    place = classes.look_up(INPUT_FORMATS, name, "the input format")
    if reader := conf.get_class("stream.recordreader.class"):
        of_reader = classes.look_up(RECORD_READERS, reader, "the record reader")
        place = of_reader if name == classes.STREAM_INPUT else place
    found: InputFormat = classes.load("formats", place)
    return found


def output_format(conf: Conf, declared: Types) -> OutputFormat:
    place = classes.look_up(OUTPUT_FORMATS, conf.get_class("mapred.output.format.class"), "the output format")
    made: OutputFormat = classes.load("formats", place)(conf, declared)
    return made
