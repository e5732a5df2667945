from django import template

register = template.Library()


@register.filter
def grouped(number: int) -> str:
    """In threes. Django groups Chinese numbers in fours, unlike the charts beside them."""
    return f"{number:,}"
