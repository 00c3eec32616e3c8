//! What a clip's name says of it. A walk and a limp measure much alike, so the name must tell them apart.

const GAITS: &[&str] = &["walk", "run", "jog", "sprint", "straf", "stroll", "march", "shuffl", "sidestep", "locomot"];
const IDLES: &[&str] = &["idle", "stand", "wait", "breath"];
const DIRECTIONS: &[&str] = &["back", "bwd", "left", "right", "straf", "sidestep", "sideway"];
/// The starts of words for what a pedestrian does not do.
const ACTIONS: &[&str] = &[
    "aim",
    "attack",
    "backflip",
    "block",
    "breakdanc",
    "carry",
    "cartwheel",
    "climb",
    "combat",
    "crawl",
    "crouch",
    "danc",
    "dead",
    "death",
    "die",
    "dodg",
    "driv",
    "drunk",
    "fall",
    "fight",
    "flip",
    "fly",
    "gun",
    "hit",
    "hop",
    "injur",
    "jump",
    "kick",
    "kneel",
    "leap",
    "levitat",
    "lie",
    "limp",
    "melee",
    "pistol",
    "pose",
    "pull",
    "punch",
    "push",
    "rifle",
    "roll",
    "shoot",
    "sit",
    "sleep",
    "sneak",
    "spell",
    "standup",
    "swim",
    "sword",
    "throw",
    "torch",
    "tpose",
    "whirl",
    "zombie",
];

/// A name's words in lower case: `Walk_Fwd`, `walk fwd` and `walkFwd` have the same.
pub(super) struct Words(Vec<String>);

impl Words {
    pub(super) fn of(name: &str) -> Self {
        let letters: Vec<char> = name.chars().collect();
        let words =
            letters.chunk_by(|a, b| a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase()));
        let words = words.filter(|word| word[0].is_alphabetic());
        Self(words.map(|word| word.iter().collect::<String>().to_lowercase()).collect())
    }

    /// The first word that is one of `stems`, with or without an ending.
    fn find(&self, stems: &[&str]) -> Option<&str> {
        const ENDINGS: [&str; 14] =
            ["", "e", "s", "es", "ed", "ing", "ning", "ging", "ting", "ping", "ming", "ward", "wards", "ion"];
        let is_one =
            |word: &&str| stems.iter().filter_map(|stem| word.strip_prefix(stem)).any(|end| ENDINGS.contains(&end));
        self.0.iter().map(String::as_str).find(is_one)
    }

    pub(super) fn is_gait(&self) -> bool {
        // Walks and runs are often named without a break, as in `walkcycle`.
        self.find(GAITS).is_some() || self.0.iter().any(|word| word.contains("walk"))
    }

    pub(super) fn is_idle(&self) -> bool {
        self.find(IDLES).is_some() && self.find(&["up"]).is_none()
    }

    pub(super) fn has_direction(&self) -> bool {
        self.find(DIRECTIONS).is_some()
    }

    /// The word that makes it something else than walking or standing.
    pub(super) fn action(&self) -> Option<&str> {
        self.find(ACTIONS)
    }

    pub(super) fn count(&self) -> usize {
        self.0.len()
    }
}
