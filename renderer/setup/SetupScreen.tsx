import type { ReactElement } from 'react';
import { DrivesStep, MeasureStep } from './DriveSteps';
import { InstallStep } from './InstallStep';
import { ModelStep } from './ModelStep';
import { Planner } from './Planner';
import { PlanStep } from './PlanStep';
import { Welcome } from './Welcome';
import { useWizard } from './wizard';
import './setup.css';

const LATER_STEPS = {
  Drives: DrivesStep,
  Measure: MeasureStep,
  Plan: PlanStep,
  Install: InstallStep,
};

export function SetupScreen(): ReactElement {
  const { step, info, planning } = useWizard();
  if (!step) return planning ? <Planner /> : <Welcome />;
  if (step === 'Model' || !info) return <ModelStep />;
  const Step = LATER_STEPS[step];
  return <Step info={info} />;
}
