import pytest

PHONE = {"viewport": {"width": 390, "height": 720}, "is_mobile": True, "has_touch": True}

chromium_only = pytest.mark.parametrize("browser", ["chromium"], indirect=True)
