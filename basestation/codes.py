"""Stable codes for the enums whose values are words for the pilot, so that the words can change."""

from enum import Enum
from typing import Any

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema


def code_of(member: Enum) -> str:
    return member.name.lower()


class ByCode:
    """Annotates a message's field, so that it is sent and recorded as its member's code."""

    def __get_pydantic_core_schema__(self, kind: Any, _: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        members = {code_of(member): member for member in kind}
        codes = core_schema.literal_schema(list(members))
        from_code = core_schema.no_info_after_validator_function(members.__getitem__, codes)
        return core_schema.json_or_python_schema(
            json_schema=from_code,
            python_schema=core_schema.union_schema([core_schema.is_instance_schema(kind), from_code]),
            serialization=core_schema.plain_serializer_function_ser_schema(code_of, return_schema=codes),
        )
