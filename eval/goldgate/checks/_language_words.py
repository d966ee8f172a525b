"""What tells one language from another: its script, and its commonest small words."""

from __future__ import annotations

from typing import NamedTuple


class Language(NamedTuple):
    """`script` is how Unicode's names of its letters start. It has `words` only if it shares its script."""

    name: str
    script: str
    words: frozenset[str] = frozenset()


def _latin(name: str, words: str) -> Language:
    return Language(name, "LATIN", frozenset(words.split()))


def _cyrillic(name: str, words: str) -> Language:
    return Language(name, "CYRILLIC", frozenset(words.split()))


LANGUAGES = {
    "en": _latin(
        "English",
        "the of and to in is are was were be been for that this these it its with as on at by from or an not you your "
        "have has had can will would should must may if which what when there their they we but than then also each "
        "per after before only does do no any all more into about a i so up out how who he she his her",
    ),
    "de": _latin(
        "German",
        "der die das den dem des und ist sind war wird werden wurde ein eine einen einem einer nicht mit von zu zum "
        "zur im in auf für bei nach aus auch oder wenn dass sie es ich wir ihr ihre sich kann können muss müssen haben "
        "hat nur noch als an am um bis über pro keine kein diese dieser bitte aber wie so was also",
    ),
    "fr": _latin(
        "French",
        "le la les un une des du de et est sont était être dans pour par sur avec sans que qui ne pas plus ce cette "
        "ces il elle ils vous nous votre vos au aux en ou où si mais peut doit ont avez son ses leur été à l d qu n "
        "tous très aussi se a on y je",
    ),
    "es": _latin(
        "Spanish",
        "el la los las un una unos de del y es son está están fue ser en para por con sin que qué no más este esta "
        "estos se su sus al lo le como pero si sí puede pueden debe tiene tienen hay ha han muy también cuando usted "
        "cada entre hasta desde ya a o tu",
    ),
    "it": _latin(
        "Italian",
        "il lo la i gli le un una uno di del della dei delle dell e è sono essere stato in nel nella per con senza che "
        "non più questo questa si suo sua al alla ai da dal dalla come ma se può deve ha hanno anche quando ogni sul "
        "sulla tra l a o ed",
    ),
    "pt": _latin(
        "Portuguese",
        "o a os as um uma de do da dos das e é são está estão foi ser em no na nos nas para por pelo pela com sem que "
        "não mais este esta esse isso se seu sua seus ao à como mas ou pode podem deve tem têm há muito também quando "
        "você cada entre até já",
    ),
    "nl": _latin(
        "Dutch",
        "de het een van en is zijn was wordt worden werd in op voor met zonder dat die dit deze niet geen te naar aan "
        "bij uit om ook of als maar je u uw we ze er kan kunt kunnen moet heeft hebben hebt nog dan tot door over per "
        "ik meer alleen",
    ),
    "sv": _latin(
        "Swedish",
        "och är att det den ett en som på för med av till inte har kan ska måste du vi jag din ditt dina från om eller "
        "men när detta denna var vid efter också inga ingen finns i de sig per bara",
    ),
    "da": _latin(
        "Danish",
        "og er at det den et en som på for med af til ikke har kan skal må du vi jeg din dit dine fra om eller men når "
        "dette denne var ved efter også ingen der hvis blev bliver være i de sig kun",
    ),
    "no": _latin(
        "Norwegian",
        "og er at å det den et en som på for med av til ikke har kan skal må du vi jeg din ditt dine fra om eller men "
        "når dette denne var ved etter også ingen hvis ble blir være i de seg bare",
    ),
    "fi": _latin(
        "Finnish",
        "ja on ei ovat oli ole olla että se tämä tämän tätä tai jos kun mutta myös voi voit vain kanssa sinun joka "
        "jotka kuin sen niin jälkeen ennen täytyy tulee mukaan kaikki sekä",
    ),
    "pl": _latin(
        "Polish",
        "i w z na do nie się jest są że to o od po dla przez lub oraz ale jak czy może musi być został została ten ta "
        "tego tej jeśli aby tylko już który która które przy za ze a ma",
    ),
    "cs": _latin(
        "Czech",
        "a v ve z ze na do ne se je jsou že to o od po pro nebo ale jak může musí být byl byla bylo tento tato toto "
        "pokud aby pouze již který která které při za s k není jste také",
    ),
    "ro": _latin(
        "Romanian",
        "și şi în de la cu pe un o este sunt nu pentru din că care să se sau dar mai fost fi poate trebuie acest "
        "această dacă după prin fără al ale au are a",
    ),
    "hu": _latin(
        "Hungarian",
        "a az és egy nem hogy van vannak volt is vagy de ha csak meg már ez ezt ezek kell lehet nincs után előtt "
        "között minden mint még amely által szerint",
    ),
    "tr": _latin(
        "Turkish",
        "ve bir bu için ile da de değil olarak olan veya ya ama daha en çok her sonra önce kadar gibi var yok ise "
        "sadece lütfen tüm şu mi ne eğer göre",
    ),
    "id": _latin(
        "Indonesian",
        "yang dan di ke dari untuk dengan tidak ini itu adalah akan pada dalam atau anda kami dapat bisa harus ada "
        "sudah telah juga jika oleh sebagai lebih setiap hanya",
    ),
    "vi": _latin(
        "Vietnamese",
        "và của là có không được một các những cho trong với này để bạn tôi khi nếu đã sẽ phải thể từ hoặc mỗi về tại "
        "đến",
    ),
    "ru": _cyrillic(
        "Russian",
        "и в не на что с по это как из к для от или но если вы мы он она они быть был была было может только при уже "
        "также этот эта его их нет есть все чтобы у за до",
    ),
    "uk": _cyrillic(
        "Ukrainian",
        "і й та в у не на що з із по це як для від або але якщо ви ми він вона вони бути був була було може лише при "
        "вже також цей ця його їх немає є всі щоб за до",
    ),
    "ar": Language("Arabic", "ARABIC"),
    "el": Language("Greek", "GREEK"),
    "he": Language("Hebrew", "HEBREW"),
    "hi": Language("Hindi", "DEVANAGARI"),
    "ja": Language("Japanese", "HIRAGANA"),
    "ko": Language("Korean", "HANGUL"),
    "th": Language("Thai", "THAI"),
    "zh": Language("Chinese", "CJK"),
}
