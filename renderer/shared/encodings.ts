/** The older encodings that a user can choose, by label and name. */
export const ENCODINGS: [string, string][] = [
  ['windows-1252', "Western (Windows, and Excel's plain CSV)"],
  ['macintosh', 'Western (Mac OS Roman)'],
  ['windows-1250', 'Central European (Windows)'],
  ['windows-1251', 'Cyrillic (Windows)'],
  ['windows-1253', 'Greek (Windows)'],
  ['windows-1254', 'Turkish (Windows)'],
  ['windows-1255', 'Hebrew (Windows)'],
  ['windows-1256', 'Arabic (Windows)'],
  ['windows-1257', 'Baltic (Windows)'],
  ['windows-1258', 'Vietnamese (Windows)'],
  ['windows-874', 'Thai (Windows)'],
  ['gb18030', 'Simplified Chinese (GBK, GB 18030)'],
  ['big5', 'Traditional Chinese (Big5)'],
  ['shift_jis', 'Japanese (Shift JIS)'],
  ['euc-kr', 'Korean (EUC-KR)'],
];
