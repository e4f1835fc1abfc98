use super::{Bank, HINTS, ROUTES};
use crate::checkout::Checkout;

const BANK: Bank = Bank {
    files: r#"-- account.rb --
class Account
    # Takes money out.
    # @param amount [Integer] how much
    def take(amount, fee: 0)
        raise ArgumentError, "no amount" unless amount > 0
        if fee.zero?
            @balance -= amount
        else
            return log(fee)
        end
    end
    private
    def log(fee)
        puts fee
    end
end
-- vendor/bundle/other.rb --
def take; end
"#,
    shown: &[
        "Takes money out.",
        "when !(amount > 0) (line 5)",
        "when !(fee.zero?) (line 9)",
        "writes @balance",
        "may do I/O",
    ],
    briefed: &["`Account::log(fee)`", "line 5, if `!(amount > 0)`\n"],
    conditions: ["result.nil? || [amount].all? { |it| it <= old(@balance) }", "amount += 1"],
};

#[test]
fn a_function_is_summarized_shown_briefed_found_and_kept_fresh() {
    BANK.assert_is_served("take");
}

#[test]
fn broken_and_deep_code_gives_a_result() {
    BANK.assert_survives_damage(["def deep\n", "\nend\n"]);
}

#[test]
fn routes_hints_and_visibility_are_listed() {
    let checkout = Checkout::new(
        r#"-- config/routes.rb --
Rails.application.routes.draw do
  root "home#index"
  get "/about" => "home#about"
  namespace :admin do
    resources :stories, only: [:index, :show] do
      post :hide, on: :member
      resource :vote, only: :create
    end
  end
end
-- app/controllers/admin/stories_controller.rb --
class Admin::StoriesController
  before_action :load
  def index = send("list_#{kind}")
  def hide; end
  private
  def load; end
end
"#,
    );
    checkout.run("index");
    assert_eq!(
        checkout.rows(ROUTES),
        [
            "GET / HomeController::index missing []",
            "GET /about HomeController::about missing []",
            "GET /admin/stories Admin::StoriesController::index found []",
            "GET /admin/stories/:id Admin::StoriesController::show missing []",
            "POST /admin/stories/:id/hide Admin::StoriesController::hide found []",
            "POST /admin/stories/:story_id/vote Admin::VotesController::create missing []"
        ]
    );
    assert_eq!(checkout.rows(HINTS), ["framework_magic before_action :load", r#"reflection send("list_#{kind}")"#]);
    assert_eq!(checkout.rows("SELECT name FROM symbols WHERE visibility = 'private'"), ["load"]);
}

#[test]
fn a_heredoc_is_part_of_its_method() {
    let query = |text| format!("def run\n  execute <<~SQL\n    {text}\n  SQL\nend\n");
    let checkout = Checkout::new(&format!("-- a.rb --\n{}", query("select 1")));
    checkout.run("summarize run --llm fake");
    checkout.write("a.rb", query("delete from users"));
    checkout.run("status");
    assert_eq!(checkout.rows("SELECT state FROM functions"), ["stale"]);
}
