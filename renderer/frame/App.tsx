import { Theme } from '@radix-ui/themes';
import { useSyncExternalStore, type ReactElement } from 'react';
import { Toaster } from 'sonner';
import { Banners } from './Banners';
import { CurrentScreen } from './CurrentScreen';
import { Sidebar } from './Sidebar';
import './frame.css';

/** The shell applies the theme setting to this query, as it does to menus and dialogs. */
const darkScheme = matchMedia('(prefers-color-scheme: dark)');

function watchScheme(changed: () => void): () => void {
  darkScheme.addEventListener('change', changed);
  return () => darkScheme.removeEventListener('change', changed);
}

export function App(): ReactElement {
  const appearance = useSyncExternalStore(watchScheme, () =>
    darkScheme.matches ? 'dark' : 'light',
  );
  return (
    <Theme
      appearance={appearance}
      accentColor="indigo"
      grayColor="slate"
      panelBackground="solid"
      radius="large"
      className="frame"
    >
      <Sidebar />
      <main className="frame-main">
        <div className="frame-screen">
          <CurrentScreen />
        </div>
        <Banners />
        <Toaster theme={appearance} position="bottom-center" expand swipeDirections={[]} />
      </main>
    </Theme>
  );
}
