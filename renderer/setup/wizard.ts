import { create } from 'zustand';
import { CATALOGUE, type CatalogueId } from '../../app/protocol/catalogue';
import type { CallResult } from '../../app/protocol/client';
import type { ModelSource } from '../../app/protocol/models';
import type { Arrangement } from '../drives/arrangement';

export const STEPS = ['Model', 'Drives', 'Measure', 'Plan', 'Install'] as const;
export type Step = (typeof STEPS)[number];

export type ModelKind = CatalogueId | 'hub' | 'folder';

export type InspectedSource = CallResult<'models.inspect'>;

interface Wizard {
  /** Undefined on the welcome page. */
  step?: Step;
  /** The planner is shown in place of the welcome page. */
  planning?: boolean;
  kind?: ModelKind;
  source?: ModelSource;
  /** Of the source, once the first step is done. */
  info?: InspectedSource;
  /** Empty for the suggested one, until the install begins. */
  name: string;
  arrangement: Arrangement;
  /** Whether to add the model's own drafter. Undefined until the user has said. */
  withDrafter?: boolean;
}

/** What has been chosen so far. It is kept while the user looks at other screens. */
export const useWizard = create<Wizard>(() => ({
  name: '',
  arrangement: { drives: [], copies: 1 },
}));

export function setArrangement(arrangement: Arrangement): void {
  useWizard.setState({ arrangement });
}

/** Opens the first step on this choice. */
export function chooseModel(kind: ModelKind): void {
  const source: ModelSource | undefined =
    kind === 'hub' || kind === 'folder'
      ? undefined
      : { kind: 'hub', repository: CATALOGUE[kind].repository };
  useWizard.setState({ step: 'Model', kind, source, info: undefined });
}

/** Goes on or back by one. Before the first step is the welcome page. */
export function turnPage(by: 1 | -1): void {
  useWizard.setState(({ step }) => ({ step: STEPS[(step ? STEPS.indexOf(step) : -1) + by] }));
}

export function closeWizard(): void {
  useWizard.setState(useWizard.getInitialState(), true);
}
