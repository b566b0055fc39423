import { Ajv } from 'ajv';
import Ajv04 from 'ajv-draft-04';
import addFormats from 'ajv-formats';

/** A second opinion, from a validator that the product does not use. */
export function independentValidator({ $schema = '', ...schema }: Record<string, unknown>) {
  const isOld = String($schema).includes('draft-04');
  const ajv = new (isOld ? Ajv04 : Ajv)({ strict: false, logger: false, validateSchema: false });
  if (!isOld) ajv.removeKeyword('id');
  const validate = addFormats(ajv).compile(schema);
  return (text: string) => validate(JSON.parse(text));
}
