import { convert } from 'html-to-text';
import mammoth from 'mammoth';
import type { Section } from './document';
import { htmlSections } from './html';
import { checkOfficeFile } from './office-file';

const MARGINS = /^word\/(header|footer)\d*\.xml$/;
/** Field codes, tracked deletions, drawings' positions and the second copy of each text box. */
const UNSEEN = /<(w:instrText|w:delText|wp:posOffset|wp:align|mc:Fallback)\b.*?<\/\1>/gs;

/** Mammoth leaves out headers and footers, where a letter or an invoice names its sender. */
function marginSections(parts: Map<string, string>, kind: 'header' | 'footer'): Section[] {
  const texts = [...parts]
    .filter(([name]) => name.includes(kind))
    .map(([, xml]) =>
      xml
        .replace(UNSEEN, '')
        .replace(/<\/w:p>|<w:br\b[^>]*>/g, '<br>')
        .replaceAll('<w:tab/>', ' '),
    )
    .map((html) => convert(html, { wordwrap: false }).trim());
  return [...new Set(texts)].filter(Boolean).map((text) => ({ page: null, heading: null, text }));
}

export async function wordSections(bytes: Buffer): Promise<Section[]> {
  const margins = await checkOfficeFile(bytes, MARGINS);
  const { value: html } = await mammoth.convertToHtml(
    { buffer: bytes },
    {
      styleMap: ["p[style-name='Title'] => h1:fresh"],
      includeEmbeddedStyleMap: false,
      convertImage: mammoth.images.imgElement(() => Promise.resolve({ src: '' })),
    },
  );
  const body = htmlSections(html);
  if (body.length === 0) return [];
  return [...marginSections(margins, 'header'), ...body, ...marginSections(margins, 'footer')];
}
