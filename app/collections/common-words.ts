/**
 * The words that make a sentence a question, in some widely used languages. Documents seldom have
 * them, so their rarity would make them seem to matter. None is a telling word in English.
 */
export const COMMON_WORDS = `
  what which who whom whose when where why how much many do does did is are was were be been has
  have had can could should would i me my we our you your the a an of to in on at for and or that
  this it there about tell please s
  welche welcher welches welchen welchem wer wen wem wann wo warum wie viel viele wurde wurden ist
  sind ich mein meine der das ein eine und
  quel quelle quels quelles qui quoi quand où pourquoi combien est ce qu le la les l de du un une
  qué cuál cuáles quién cuándo dónde cómo cuánto cuánta cuántos cuántas es el
  qual quais quem quando onde quanto quantos quantas quale chi che perché
  что кто когда где почему как какой какая какое какие каких каком какого сколько ли
  ما ماذا من متى أين كيف كم هل لماذا هو هي أي
  क्या कौन कब कहाँ कहां क्यों कैसे कितना कितने कितनी किस किसने है हैं था थे थी का के की`;
