"""The words for units, currencies and signs, likeliest first."""

from sdr.mandarin.numerals import Wordings


def _table(text: str) -> dict[str, Wordings]:
    """From entries such as `symbol,symbol=wording|wording`."""
    entries = (entry.rsplit("=", 1) for entry in text.split())
    return {key: said.split("|") for keys, said in entries for key in keys.split(",")}


# `#` is the number's place; by default it comes first. Symbols of one letter keep their case.
UNITS = _table("""
    %=百分之# ‰=千分之# ℃,°c=度|摄氏度|摄氏#度 ℉,°f=华氏度|华氏#度|度 °=度
    km=公里|千米 m=米|公尺 cm=厘米|公分 mm=毫米|公厘 nm=纳米|奈米 μm=微米
    km²,km2=平方公里|平方千米 m²,m2=平方米|平米|平方公尺 cm²,cm2=平方厘米|平方公分
    m³,m3=立方米|立方公尺 ha=公顷 kg=公斤|千克 g=克|公克 mg=毫克 μg=微克 t=吨|公吨
    L=升|公升 ml=毫升 h=小时|个小时 min=分钟 s=秒|秒钟 ms=毫秒
    km/h,kph=公里每小时|每小时#公里|公里 m/s=米每秒|每秒#米|每秒#公尺
    W=瓦 kw=千瓦 mw=兆瓦 kwh=千瓦时|度 V,v=伏|伏特 kv=千伏 mah=毫安时|毫安
    hz=赫兹|赫 khz=千赫|千赫兹 mhz=兆赫|兆赫兹 db=分贝 kcal=千卡|大卡 hpa=百帕 ²=的平方 ³=的立方
""")
CURRENCIES = _table("""
    $,US$=美元|美金|元|块 ¥=元|块|日元 RMB=元|块 NT$=元|块|新台币 HK$=港元|港币 €=欧元 £=英镑
""")
SIGNS = _table("""
    +=加 ×,x,*=乘|乘以 ÷=除以 ==等于 ≈=约等于|约 ±=正负 <=小于 >=大于 ≤=小于等于 ≥=大于等于
    ≠=不等于 √=根号
""")
